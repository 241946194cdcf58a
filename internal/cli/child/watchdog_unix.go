//go:build unix

package child

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
)

// A Watchdog is a process that kills the running commands if their parent dies, since
// the server then hands their jobs to other workers. It is outside the parent's
// process group, so it outlives a SIGKILL to that group.
type Watchdog struct {
	process *exec.Cmd
	// input takes a line with a process group's id when its command starts, and with
	// the id negated when it ends. The system closes it when the parent dies.
	input io.WriteCloser
}

// StartWatchdog takes a command line that calls RunWatchdog on its standard input.
func StartWatchdog(command []string) (*Watchdog, error) {
	process := exec.Command(command[0], command[1:]...)
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &Watchdog{process, input}, process.Start()
}

// Watch covers a command that has started, until forget is called.
func (w *Watchdog) Watch(cmd *exec.Cmd) (forget func(), err error) {
	group := cmd.Process.Pid
	_, err = fmt.Fprintln(w.input, group)
	return func() { _, _ = fmt.Fprintln(w.input, -group) }, err // a watchdog that is gone kills nothing
}

// Stop kills the commands that are still covered, and waits for the watchdog.
func (w *Watchdog) Stop() {
	_ = w.input.Close()
	_ = w.process.Wait()
}

// RunWatchdog is the watchdog's side. It returns once its input has ended, and it
// has killed the process groups whose commands were still running.
func RunWatchdog(input io.Reader) {
	// A supervisor may send these to all of a service's processes.
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	running := map[int]bool{}
	for lines := bufio.NewScanner(input); lines.Scan(); {
		// Killing the group 1 would mean every process.
		if group, _ := strconv.Atoi(lines.Text()); group > 1 {
			running[group] = true
		} else {
			delete(running, -group)
		}
	}
	for group := range running {
		_ = syscall.Kill(-group, syscall.SIGKILL) // it may have ended meanwhile
	}
}
