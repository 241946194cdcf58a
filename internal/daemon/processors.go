package daemon

import (
	"os"
	"runtime"
)

// keepAProcessorIdle is for a server that syncs beside its loop nearly all the time. The loop,
// the sync and the history each hold one of Go's processors while they wait in a system call.
// With none idle, the runtime wakes every 20 µs to pass those between threads.
func keepAProcessorIdle() {
	const least = 4
	if runtime.GOMAXPROCS(0) < least && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(least)
	}
}
