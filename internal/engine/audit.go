package engine

import (
	"strings"

	"beanpole/internal/config/access"
	"beanpole/protocol"
)

// A Change is what an administrative command has done. Save stores one that is under
// way as it is, so the names of its fields are a format.
type Change struct {
	Verb     protocol.Verb
	Tube, To string
	Group    string
	Job      uint64
	Again    uint64 // the finished job that a put repeats
	State    string
	Seconds  uint32
	On       bool
	Filters  []string // the names of its conditions, whose values may be parts of bodies

	// These tell of the client that has lost a job or its connection.
	Connection    uint64
	Node, Address string

	Count      int    // of the jobs that were changed
	Incomplete string // why a sweep ended early, if it did
}

// A changing is a Change whose command has not ended yet.
type changing struct {
	Change
	sweep  *sweep         // nil if the command takes one step
	answer protocol.Reply // empty so far
}

// SetAuditor has f told of each Change that a local session makes, once it has ended.
// It must not call the engine back.
func (e *Engine) SetAuditor(f func(by access.Peer, change Change)) { e.auditor = f }

// isAudited reports whether a command is administration, and not the work of an
// application. That follows from its row.
func (e *Engine) isAudited(s *Session, cmd *protocol.Command) bool {
	row := &table[cmd.Verb]
	switch {
	case row.guard.rights == access.Administer, cmd.Verb == protocol.Put && s.told.Again != 0:
		return true
	case !row.effect.changesJobs():
		return false
	case s.origin.Peer.IsHTTPCaller(): // the API has no workers
		return true
	case row.guard.rights&access.Administer == 0:
		return false
	}
	// Applications and administrators both delete jobs. Who holds the job does not tell them
	// apart: a slow worker has lost its job by then, and a producer may take one back.
	producer, worker := s.client.Roles()
	return !worker && (!producer || s.permit != nil && !s.permit.Allows(access.Consume, row.guard.tube(e, s, cmd)))
}

// runAudited notes what a command is about first, since its job may be gone afterwards.
func (e *Engine) runAudited(s *Session, cmd *protocol.Command) {
	row := &table[cmd.Verb]
	s.changing = &changing{Change: Change{
		Verb: cmd.Verb, Tube: string(cmd.Tube), To: string(cmd.To), Job: cmd.ID, State: cmd.State, Seconds: cmd.Seconds, On: cmd.On,
		Group: string(cmd.Group),
	}}
	if cmd.Verb == protocol.Put {
		s.changing.Job, s.changing.Again = 0, s.told.Again
	}
	if row.guard.tube != nil {
		s.changing.Tube = row.guard.tube(e, s, cmd)
	}
	if job := e.scheduler.Describe(cmd.ID); job != nil && row.effect == returns {
		s.changing.To = job.Origin
	}
	row.run(e, s, cmd)
	if s.sweep != nil {
		s.changing.sweep, s.changing.Filters = s.sweep, s.sweep.filter.Names()
	}
}

func (c *changing) answered(word protocol.Reply, numbers []uint64) {
	if c.answer = word; word == protocol.Inserted {
		c.Job = numbers[0]
	}
}

// wasRefused reports whether a command of one step has changed nothing. It lists the errors,
// so that a reply that it does not know is audited rather than missed.
func (c *changing) wasRefused() bool {
	switch word, _, _ := strings.Cut(string(c.answer), " "); protocol.Reply(word) {
	case protocol.NotFound, protocol.BadFormat, protocol.OutOfMemory, protocol.JobTooBig, Denied:
		return true
	case protocol.Draining:
		return table[c.Verb].effect.changesJobs()
	default:
		return false
	}
}

// endChange tells the auditor what a session's command has done. The reason is for a sweep
// that has had no answer.
func (e *Engine) endChange(s *Session, reason string) {
	c := s.changing
	s.changing = nil
	switch {
	case c.sweep == nil && c.wasRefused():
		return
	case c.sweep == nil:
		if c.Job != 0 {
			c.Count = 1
		}
	case c.answer == "":
		c.Count, c.Incomplete = c.sweep.Count(), reason
	case c.answer != c.sweep.word:
		c.Count, c.Incomplete = c.sweep.Count(), string(c.answer)
	default:
		c.Count = c.sweep.Count()
	}
	if e.auditor != nil {
		e.auditor(s.origin.Peer, c.Change)
	}
}

// AuditUnfinished tells the auditor how far the sweeps under way have come. It is for an
// engine that will not see their end.
func (e *Engine) AuditUnfinished() {
	for s := range e.sessions.after(0) {
		if s.changing != nil {
			e.endChange(s, "interrupted")
		}
	}
}
