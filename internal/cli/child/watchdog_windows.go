package child

import (
	"io"
	"os/exec"
)

// A Watchdog does nothing on Windows, which cannot kill a process group.
type Watchdog struct{}

// StartWatchdog starts no process.
func StartWatchdog([]string) (*Watchdog, error) { return &Watchdog{}, nil }

// Watch does nothing.
func (*Watchdog) Watch(*exec.Cmd) (forget func(), err error) { return func() {}, nil }

// Stop does nothing.
func (*Watchdog) Stop() {}

// RunWatchdog is never started on Windows.
func RunWatchdog(io.Reader) {}
