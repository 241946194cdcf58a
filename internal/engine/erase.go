package engine

import (
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// Erases reports whether a command erases finished jobs. That needs ThirdLevel, since an earlier
// release would take it for a flush of the jobs that wait.
func Erases(cmd *protocol.Command) bool {
	return cmd.State == finishedState && (cmd.Verb == protocol.FlushTube || cmd.Verb == protocol.FlushMatching)
}

// eraseFinished changes no shared state, but each node runs it on its own history. A node runs
// it again when it replays its log, since it may have stopped before the end.
func (e *Engine) eraseFinished(s *Session, cmd *protocol.Command) {
	c, ok := selectorOf(s, cmd, 0)
	if !ok {
		return
	}
	// A node that catches up may have recorded much more by the time that the erasure runs.
	until := tube.Never
	if e.history.replicated {
		until = e.scheduler.Now() + *e.history.Skew
	}
	t, jobs, isReplay := e.pastTube(c.Tube), 0, e.history.replaying
	q := e.newInquiry(s, Erasure, func(r *reading) answer {
		r.now = min(r.now, until)
		matches := c.endMatcher(r).matches
		jobs = r.erase(history.Query{Tube: t.is, Finished: true, Bodies: c.filter.ReadsBody()}, t.noting(func(end *history.Event) bool {
			return end.At <= until && matches(end)
		}))
		if t.found && !isReplay && r.usable() { // a replay after a rollback must not cost the later release's files
			r.err = r.store.EraseNewer(r.ctx)
		}
		return t.ifFound(answerWord(protocol.Flushed, uint64(jobs)))
	})
	// The erasure may outlast the session, so it takes the audit over.
	if audited, by := s.changing, s.origin.Peer; audited != nil && e.auditor != nil {
		s.changing, q.ended = nil, func(err error) {
			if audited.Count, audited.Filters = jobs, c.filter.Names(); err != nil {
				audited.Incomplete = err.Error()
			}
			if t.found || err != nil {
				e.auditor(by, audited.Change)
			}
		}
	}
	q.begin(c)
}
