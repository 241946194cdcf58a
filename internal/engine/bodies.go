package engine

import (
	"iter"

	"beanpole/protocol"
	"beanpole/tube"
)

// With a body cache, a job's body may be absent. The engine cannot wait for it, so it
// tells its caller which bodies a session needs next, and the caller has them fetched.

// A subject returns the job whose body a command needs, or nil.
type subject func(*Engine, *Session, *protocol.Command) *tube.Job

// noBody is the subject of a command that needs none.
var noBody subject

func named(e *Engine, _ *Session, cmd *protocol.Command) *tube.Job {
	return e.scheduler.Describe(cmd.ID)
}

func firstIn(state tube.State) subject {
	return func(e *Engine, s *Session, _ *protocol.Command) *tube.Job {
		return e.scheduler.PeekFirst(s.client, state)
	}
}

// ifKept is for a command that ends a job, whose body the history may keep.
func ifKept(e *Engine, _ *Session, cmd *protocol.Command) *tube.Job {
	if job := e.scheduler.Describe(cmd.ID); job != nil && job.Absent && e.keepsBodies(job.Tube) {
		return job
	}
	return nil
}

func (e *Engine) keepsBodies(name string) bool {
	return e.history != nil && e.scheduler.KeepFinished(name) > 0
}

// HasAbsent reports whether any job's body is absent.
func (e *Engine) HasAbsent() bool { return e.scheduler.BodyCache().HasAbsent() }

// AbsentFor returns the job whose body must be fetched before a command runs, or zero.
// If that has been tried, and the job is damaged, the command can run all the same.
func (e *Engine) AbsentFor(s *Session, cmd *protocol.Command) (id uint64, damaged bool) {
	row := &table[cmd.Verb]
	if row.subject == nil || cmd.Fault != "" {
		return 0, false
	}
	job := row.subject(e, s, cmd)
	if job == nil || !job.Absent {
		return 0, false
	}
	if id, damaged = job.ID, job.Damage != tube.Intact; s.permit != nil && row.guard.check(e, s, cmd) != "" {
		return 0, false
	}
	return id, damaged
}

// TakeWanted returns the jobs whose bodies must be fetched before a Busy session goes on.
func (e *Engine) TakeWanted(s *Session) (ids []uint64) {
	switch {
	case s.search != nil:
		ids, s.search.wanted = s.search.wanted, nil
	case s.sweep != nil:
		ids, s.sweep.wanted = s.sweep.wanted, nil
	case s.client.Offered():
		if id := s.client.Offer(); e.scheduler.Holder(id) == s.client.ID() && e.scheduler.Describe(id).Absent {
			ids = []uint64{id}
		}
	}
	return ids
}

// AwaitsKeys reports whether the session's next put must wait for keys that are still
// being fetched.
func (e *Engine) AwaitsKeys(s *Session) bool {
	return s.client != nil && e.scheduler.AwaitsKeys(s.client.Used())
}

// canBeFetched is false for a damaged job, which a search passes over.
func canBeFetched(job *tube.Job) bool { return job.Absent && job.Damage == tube.Intact }

// nextWanted returns a batch of the jobs that a search or a sweep is coming to, and
// whose bodies it will need.
func nextWanted(jobs iter.Seq2[tube.Cursor, *tube.Job], needsBody func(*tube.Job) bool) (ids []uint64) {
	work := 1 << 20
	for _, job := range jobs {
		if work -= jobWork; needsBody(job) {
			ids, work = append(ids, job.ID), work-int(job.Size)
		}
		if work <= 0 {
			break
		}
	}
	return ids
}
