package server

import (
	"beanpole/internal/cluster/replica"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/protocol"
	"beanpole/tube"
)

// A driver takes inputs to the engine: on a single server at once, and on a node of a
// cluster once they are committed. That is all that differs between the two.
type driver interface {
	// hasRoomForJob reports whether the disk can take a job with a body of this size,
	// and logs why not. A retry replaces a job that its worker will delete next.
	hasRoomForJob(size int, retry bool) bool

	// route comes before each command, and reports whether it can run. If not, the connection waits.
	route(c *conn, cmd *protocol.Command) (ready bool)
	submit(c *conn, in engine.Input)
	setRules(rules.Set) error
	// submitKeys may be called from the time that nextKeys returns, by the server's clock.
	submitKeys(batch []engine.JobKeys)
	nextKeys() tube.Time

	// beginPass fires the timers and the schedules that are due.
	beginPass()
	// endPass returns when the driver next has work to do, by the server's clock.
	endPass() tube.Time
	// queueTime returns the present on the engine's clock, which stands still
	// while a cluster is idle.
	queueTime() tube.Time
}

// nodeStatus returns nil outside a cluster.
func (s *Server) nodeStatus() *replica.Status {
	if s.replica == nil {
		return nil
	}
	return new(s.replica.Status())
}

// wallClockCheck is the longest that the loop sleeps while there are schedules,
// since the wall clock may be stepped.
const wallClockCheck = 60 * tube.Second

func (s *Server) wallClock() tube.Time { return s.now + s.skew }

// forDueRuns visits the runs of schedules that are due.
func (s *Server) forDueRuns(visit func(run engine.Run, size int)) {
	if s.engine.NextRun() <= s.wallClock() {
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
