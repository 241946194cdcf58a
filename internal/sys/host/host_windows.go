package host

import (
	"errors"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/windows"
)

// DrainSignals is empty: Windows has no signal to spare.
var DrainSignals []os.Signal

// Describe returns the machine's names.
func Describe() Machine {
	name, _ := os.Hostname() // stats can do without
	return Machine{Name: name, System: runtime.GOOS, Platform: runtime.GOARCH}
}

// CPUTime returns what the process has used so far.
func CPUTime() (user, system time.Duration) {
	var created, exited, kernel, own windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &own)
	duration := func(t windows.Filetime) time.Duration {
		return (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)) * 100
	}
	return duration(own), duration(kernel)
}

// MaxFiles returns how many handles a process may have open.
func MaxFiles() int { return 1 << 24 }

// Become fails: a Windows service is given its account when it is installed.
func Become(string) error { return errors.New("not possible on Windows") }
