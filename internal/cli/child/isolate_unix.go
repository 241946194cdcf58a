//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// Isolate gives a command its own process group. The terminal's Ctrl-C then
// stops only this process, and an abort kills the command's children too.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
