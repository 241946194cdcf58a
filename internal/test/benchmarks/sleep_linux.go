package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// sleepUntil is for waits under a millisecond, which Go's timers round up.
func sleepUntil(due time.Time) {
	for left := time.Until(due); left > 0; left = time.Until(due) {
		_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(left))), nil) // a signal may cut it short
	}
}
