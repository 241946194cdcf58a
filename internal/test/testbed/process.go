package testbed

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Process is a program that runs until the end of the test at the latest.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	output lockedBuffer
	exited chan struct{}
}

// Spawn starts a command, and gathers whichever of its outputs has no other use. A server
// without -b keeps its log in a directory that ends with the test.
func Spawn(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	return spawn(t, cmd, t.TempDir())
}

func spawn(t testing.TB, cmd *exec.Cmd, stateDir string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.output
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.output
	}
	// The race detector would otherwise sleep for a second at every exit.
	cmd.Env = append(cmd.Environ(), "GORACE=atexit_sleep_ms=0", "STATE_DIRECTORY="+stateDir)
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		log := p.Log()
		if strings.Contains(log, "WARNING: DATA RACE") {
			t.Errorf("%s has a data race", cmd.Path)
		}
		if t.Failed() && log != "" {
			t.Logf("%s wrote:\n%s", cmd, log[max(0, len(log)-8000):])
		}
	})
	return p
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Log returns what the process has written so far.
func (p *Process) Log() string { return p.output.String() }

// AwaitLog waits until the process has written the text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	Eventually(p.t, "the log to say "+text, func() bool { return strings.Contains(p.Log(), text) })
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// Wait returns the exit code: -1 if a signal ended the process.
func (p *Process) Wait() int {
	p.t.Helper()
	Eventually(p.t, p.cmd.Path+" to exit", p.Exited)
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM, and returns the exit code.
func (p *Process) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill sends SIGKILL, unless the process has ended, and waits.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
