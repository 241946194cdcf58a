package engine

import (
	"maps"
	"slices"

	"beanpole/internal/payload"
	"beanpole/protocol"
	"beanpole/tube"
)

// An attempt has the outcome of its first report, and none without one. No release, burial,
// dead letter or timeout gives it one, since none of them says how the work went.

// Told is what a client has said of itself and its jobs. Save stores it as it is.
type Told struct {
	Name  string
	Again uint64 // the finished job that its next successful put repeats, or zero
	// Reported has the jobs that it has reported while it held them, each with the count of
	// reserves that tells that attempt from a later one.
	Reported map[uint64]uint32
}

func (t Told) clone() Told {
	t.Reported = maps.Clone(t.Reported)
	return t
}

// Ended is an attempt that its client has ended with a delete, a release or a bury, and may
// still report. Save stores it as it is.
type Ended struct {
	Job      uint64 // zero for none
	Tube     string
	Reserves uint32
	Reported bool
}

// A report is how an attempt has ended. Its text is valid only during the call that gets it.
type report struct {
	Job     uint64
	Tube    string
	Outcome payload.Outcome
	Text    []byte // the reason, and after its first line a trace
}

func nameConnection(_ *Engine, s *Session, cmd *protocol.Command) {
	s.told.Name, s.label = string(cmd.Text), ""
	s.reply(protocol.Named)
}

// describe has the client's own word last, so that it cannot pass for an address or a certificate.
func (s *Session) describe() string {
	if s.told.Name == "" {
		return s.origin.Peer.Label()
	}
	return s.origin.Peer.Label() + " as " + s.told.Name
}

// ending precedes a command that may end an attempt. Below ThirdLevel it notes nothing,
// since an earlier release's snapshots would lack that.
func (e *Engine) ending(id uint64) Ended {
	if e.level < ThirdLevel {
		return Ended{}
	}
	name, reserves := e.scheduler.Attempt(id)
	return Ended{Job: id, Tube: name, Reserves: reserves}
}

func (s *Session) replyEnded(word protocol.Reply, attempt Ended, found bool) {
	if found {
		// A job that is released and then deleted has had one attempt.
		attempt.Reported = s.ended.Reported && s.ended.Job == attempt.Job && s.ended.Reserves == attempt.Reserves
		if reserves, ok := s.told.Reported[attempt.Job]; ok {
			attempt.Reported = reserves == attempt.Reserves
			delete(s.told.Reported, attempt.Job)
		}
		s.ended = attempt
	}
	s.replyIfFound(word, found)
}

func reportedTube(e *Engine, s *Session, cmd *protocol.Command) string {
	if s.ended.Job == cmd.ID && !e.holds(s, cmd.ID) {
		return s.ended.Tube
	}
	name, _ := e.scheduler.Attempt(cmd.ID)
	return name
}

func (e *Engine) holds(s *Session, id uint64) bool { return e.scheduler.Holder(id) == s.Client() }

func reportJob(e *Engine, s *Session, cmd *protocol.Command) {
	outcome, _ := payload.ParseOutcome(cmd.Outcome) // the parser has checked it
	told := report{Job: cmd.ID, Tube: reportedTube(e, s, cmd), Outcome: outcome, Text: cmd.Text}
	switch {
	case e.holds(s, cmd.ID):
		e.reportHeld(s, &told)
	case s.ended.Job != cmd.ID || cmd.ID == 0:
		s.reply(protocol.NotFound)
		return
	case !s.ended.Reported:
		s.ended.Reported = true
		e.accept(s, &told, e.history.awaitsBody(cmd.ID))
	}
	s.reply(protocol.Reported)
}

func (e *Engine) reportHeld(holder *Session, r *report) {
	_, reserves := e.scheduler.Attempt(r.Job)
	reported := holder.told.Reported
	if earlier, ok := reported[r.Job]; ok && earlier == reserves {
		return
	}
	if reported == nil {
		reported = map[uint64]uint32{}
	}
	if len(reported) > 2*holder.Held() { // most have timed out
		maps.DeleteFunc(reported, func(id uint64, _ uint32) bool { return !e.holds(holder, id) })
	}
	reported[r.Job], holder.told.Reported = reserves, reported
	e.accept(holder, r, true)
}

// accept takes the first report of an attempt, whose end the history may have yet to get.
func (e *Engine) accept(by *Session, r *report, beforeEnd bool) {
	switch r.Outcome {
	case payload.Failed:
		e.scheduler.CountReports(r.Tube, tube.Reports{Failed: 1})
	case payload.Retried:
		e.scheduler.CountReports(r.Tube, tube.Reports{Retried: 1})
	default:
	}
	if store := e.history.Store; store != nil {
		store.Report(r.Job, beforeEnd, r.Outcome, r.Text, by.inHistory())
	}
}

// awaitsBody reports whether the event that has ended a job is not recorded yet.
func (h *recorder) awaitsBody(id uint64) bool {
	return slices.ContainsFunc(h.late, func(late *lateEvent) bool { return late.Job.ID == id })
}
