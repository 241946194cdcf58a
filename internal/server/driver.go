package server

import (
	"beanpole/internal/cluster/replica"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
)

// A driver takes inputs to the engine, and makes their effects durable. It is
// all that differs between a single server and a node of a cluster.
type driver interface {
	// hasRoomForJob reports whether the disk can take a job with a body of this size,
	// and logs why not. A retry replaces a job that its worker will delete next.
	hasRoomForJob(size int, retry bool) bool
	// hasRoomFor reports whether the disk can record a command that stores no job.
	hasRoomFor(effect engine.Effect) bool
	// submit has the engine apply a connection's input, at once or later.
	submit(c *conn, in engine.Input)
	setRules(rules.Set) error

	// clockRead follows each reading of the server's clock.
	clockRead()
	// beginPass fires the timers and the schedules that are due.
	beginPass()
	// syncCanTakeMore reports whether commit will wait for a sync that more commands
	// would hardly make longer.
	syncCanTakeMore() bool
	// commit makes the changes so far durable, so that replies may leave.
	commit() error
	// endPass returns when the driver next has work to do, by the server's clock.
	endPass() tube.Time

	// takesClients reports whether a new connection may stay.
	takesClients() bool
	// memory returns the bytes of the inputs that wait to be applied.
	memory() int64
	// queueTime returns the present on the engine's clock, which stands still
	// while a cluster is idle.
	queueTime() tube.Time
	// segment returns the number of the log file that a receipt is for, or zero.
	segment(tube.Receipt) uint64
	// describe returns the state of the journal and of the replica, or nil for none.
	describe() (*journal.Stats, *replica.Status)

	close() error
}

// wallClockCheck is the longest that the loop sleeps while there are schedules,
// since the wall clock may be stepped.
const wallClockCheck = 60 * tube.Second

func (s *Server) wallClock() tube.Time { return s.now + s.skew }

// forDueRuns visits the runs of schedules that are due.
func (s *Server) forDueRuns(visit func(run engine.Run, size int)) {
	if s.engine.NextRun() <= s.wallClock() && !s.engine.NeedsReindex() { // see conn.preparePut
		s.engine.ForDueRuns(s.wallClock(), visit)
	}
}

// nextRun returns when to call forDueRuns, by the server's clock.
func (s *Server) nextRun() tube.Time {
	next := s.engine.NextRun()
	if next == tube.Never {
		return tube.Never
	}
	return min(next, s.wallClock()+wallClockCheck) - s.skew
}
