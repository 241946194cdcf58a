package engine

import (
	"time"

	"beanpole/internal/engine/diagnosis"
	"beanpole/tube"
)

// A Host is the process that an engine runs in. Only commands whose effect is
// Reads may use it, since its answers differ from one node to the next.
type Host interface {
	// Process describes the process, for the stats command.
	Process() Process
	// Segment returns the number of the log file that holds a job, or zero.
	Segment(tube.Receipt) uint64
	// RoomForList returns how many bytes a list of tubes may take, if memory is limited.
	RoomForList() (bytes int64, limited bool)
	// Clock returns the present on the engine's clock, which stands still while a cluster
	// is idle, and how far the wall clock is ahead of that.
	Clock() (now, skew tube.Time)
	// SetDraining turns drain mode on or off.
	SetDraining(on bool)
}

// A Process is what the stats command tells beside the state of the queue.
type Process struct {
	ID, Version            string
	PID                    int
	Hostname, OS, Platform string
	Uptime                 time.Duration
	UserTime, SystemTime   time.Duration

	MaxJobSize int
	Draining   bool
	Log        LogStats
	Node       *NodeStats // nil outside a cluster

	Health diagnosis.Host // for the diagnose command
}

// LogStats describes a process's write-ahead log.
type LogStats struct {
	Oldest, Newest    uint64 // segments
	Written, Migrated uint64 // records
	SegmentSize       int64
}

// NodeStats describes a process's place in its cluster.
type NodeStats struct {
	Name, Role, Leader string
	Term               uint64
}
