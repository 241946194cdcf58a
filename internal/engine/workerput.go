package engine

import (
	"beanpole/internal/payload"
	"beanpole/protocol"
)

// A put is a worker's if its connection holds a job, in whichever tube. Such a put is a retry
// or the next step of that job, so to refuse it would fail the job or stop the queue. Every
// limit therefore has room for it, and all of them ask IsWorkersPut, but for those of a
// policy, which the scheduler applies in the same way.

// An Allowance is how many of the puts that follow a reservation are a worker's, for each
// job that is held. It keeps a client from escaping a limit by holding a job.
type Allowance int

const (
	// WhenFull is for memory and disk, whose room must last for the retries of all workers.
	WhenFull Allowance = 1
	// WhileRunning is for drain mode and the size of a job. It covers a job that starts a batch.
	WhileRunning Allowance = 10_000
)

// IsWorkersPut reports whether the session's next put is a worker's, after some that have
// yet to be applied.
func (s *Session) IsWorkersPut(allowance Allowance, onTheirWay int) bool {
	return (s.puts+onTheirWay)/int(allowance) < s.Held()
}

// FinishesWork reports whether a put may pass drain mode and the size of a job. Beside a
// worker's put, those are two that frameworks send for a job without holding it.
func (e *Engine) FinishesWork(s *Session, cmd *protocol.Command, onTheirWay int) bool {
	if s.IsWorkersPut(WhileRunning, onTheirWay) {
		return true
	}
	// Laravel deletes a job before it calls its failed method, and a job may delete itself
	// before the next of its chain is put.
	if s.hasReserved() && s.puts+onTheirWay < int(WhileRunning) && payload.IsLaravel(cmd.Body) {
		return true
	}
	// Symfony sends the copy for its failure transport on another connection, and would
	// meet that message for ever if refused.
	return e.scheduler.AnyReserved() && payload.IsFailedMessage(cmd.Body)
}

func (s *Session) hasReserved() bool {
	if s.client == nil {
		return false
	}
	_, worker := s.client.Roles()
	return worker
}
