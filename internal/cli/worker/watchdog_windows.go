package worker

import (
	"io"
	"os/exec"
)

// Windows cannot kill a process group, so a worker there has no watchdog.
type watchdog struct{}

func startWatchdog([]string) (*watchdog, error)              { return &watchdog{}, nil }
func (*watchdog) watch(*exec.Cmd) (forget func(), err error) { return func() {}, nil }
func (*watchdog) stop()                                      {}

// RunWatchdog is never started on Windows.
func RunWatchdog(io.Reader) {}
