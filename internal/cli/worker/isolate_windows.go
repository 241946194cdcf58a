package worker

import (
	"os/exec"
	"syscall"
)

// isolate keeps the console's Ctrl-C from a command, so that it stops only the worker.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
