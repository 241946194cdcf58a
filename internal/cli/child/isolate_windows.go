package child

import (
	"os/exec"
	"syscall"
)

// Isolate keeps the console's Ctrl-C from a command, so that it stops only this process.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
