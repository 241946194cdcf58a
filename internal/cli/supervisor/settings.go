// Package supervisor runs as many copies of a worker as the jobs of some tubes need.
//
// A monitor reads the need from the server, share.go divides it among the supervisors,
// a planner decides what to start and stop, and run.go does that.
package supervisor

import (
	"context"
	"net"
	"time"

	"github.com/rs/zerolog"
)

// Settings are what Run needs.
type Settings struct {
	Limits
	Servers []func(context.Context) (net.Conn, error) // tried in turn
	Tubes   []string                                  // sorted, each once
	Command []string
	// KillAfter is how long a worker that was told to stop may stay without a job.
	KillAfter time.Duration
	Log       zerolog.Logger
	// WatchdogCommand is a command line that calls child.RunWatchdog on its standard input.
	WatchdogCommand []string
}

// Limits bound the number of workers, and how soon it falls.
type Limits struct {
	Min, Max int
	Cooldown time.Duration
}
