//go:build unix

package worker

import (
	"os/exec"
	"syscall"
)

// isolate gives a command its own process group. The terminal's Ctrl-C then
// stops only the worker, and an abort kills the command's children too.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
