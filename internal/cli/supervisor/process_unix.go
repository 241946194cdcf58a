//go:build unix

package supervisor

import (
	"context"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"beanpole/internal/cli/child"
)

// outputWait is how long a daemon that a worker leaves behind may delay the worker's end.
const outputWait = time.Second

// A process is a running worker, with the process group that it leads.
type process struct {
	cmd     *exec.Cmd
	copying sync.WaitGroup

	// traced is set once the server has listed a connection by the address of the worker's own
	// socket. So nothing hides it, and it holds no job unless the list says so.
	traced   bool
	overstay overstay
}

// A socket is the local end of a TCP connection.
type socket struct {
	address netip.AddrPort
	shared  bool // another socket has this address, and may be the one that the server sees
}

// startProcess starts a worker, which is killed once abort is done.
func startProcess(abort context.Context, command []string, out *output) (*process, error) {
	p := &process{cmd: exec.CommandContext(abort, command[0], command[1:]...)}
	var pipes [2]*os.File
	for i, to := range []*os.File{os.Stdout, os.Stderr} {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer w.Close()
		pipes[i] = w
		p.copying.Go(func() {
			defer r.Close()
			out.copyLines(to, r)
		})
	}
	p.cmd.Stdout, p.cmd.Stderr = pipes[0], pipes[1]
	child.Isolate(p.cmd)
	return p, p.cmd.Start()
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// stop spares the rest of the group, which may be the programs that a job runs.
func (p *process) stop() { _ = p.cmd.Process.Signal(syscall.SIGTERM) }

// signalGroup ignores a group that has just gone.
func (p *process) signalGroup(signal syscall.Signal) { _ = syscall.Kill(-p.pid(), signal) }

// wait returns once the whole group has gone. The leader may be a shell that has died of
// SIGTERM without passing it on, so those that it leaves get the signal, and their time.
func (p *process) wait(abort context.Context) *os.ProcessState {
	_ = p.cmd.Wait() // the outcome is in ProcessState
	p.signalGroup(syscall.SIGTERM)
	for pause := 10 * time.Millisecond; p.groupLives(); pause = min(2*pause, time.Second) {
		if abort.Err() != nil {
			p.signalGroup(syscall.SIGKILL)
		}
		time.Sleep(pause)
	}
	copied := make(chan struct{})
	go func() {
		p.copying.Wait()
		close(copied)
	}()
	select {
	case <-copied:
	case <-time.After(outputWait):
	}
	return p.cmd.ProcessState
}

func (p *process) groupLives() bool {
	for reaped := 1; reaped > 0; { // as process 1, the supervisor inherits the orphans
		reaped, _ = syscall.Wait4(-p.pid(), nil, syscall.WNOHANG, nil)
	}
	return syscall.Kill(-p.pid(), 0) == nil && !onlyZombies(p.pid())
}
