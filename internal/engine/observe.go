package engine

import (
	"beanpole/internal/storage/history"
	"beanpole/tube"
)

// The history is each engine's own. No snapshot or digest has it, and no shared state may
// depend on it. This file writes it, and inquiry.go reads it.

// maxLateByDefault is how many events may wait for their bodies before a tube without a
// setting does without. It is far below the backlog at which sweeps and expiry would wait.
const maxLateByDefault = 1024

// A History is where an engine records events.
type History struct {
	Store *history.Store // nil keeps nothing
	// ByDefault is for the tubes whose policies do not say. It must be the same for each call of KeepHistory.
	ByDefault history.Retention
	// Skew points to how far the wall clock is ahead of the engine's.
	Skew *tube.Time
	// Inquire has an inquiry run, and later finished. It must not call the engine back.
	Inquire func(*Inquiry)
}

// A recorder is the engine's side of its History.
type recorder struct {
	History
	late []*lateEvent // oldest first

	replicated bool // its events follow positions in a log
	staleRules bool // the store has yet to be told of the policies in force
	replaying  bool // the store has had the present position's events, and later rules
}

// A lateEvent ends a job whose body is being read for it.
type lateEvent struct {
	tube.Event
	by history.Client
}

// KeepHistory has events recorded from now on. Without this call, nothing is kept.
func (e *Engine) KeepHistory(h History) {
	e.history.History = h
	e.scheduler.Observe(e.record, h.ByDefault.Events)
}

// Retention returns what a store needs to know of the policies in force.
func (e *Engine) Retention(byDefault history.Retention) func(name string) history.Retention {
	policies := e.scheduler.Retention()
	return func(name string) history.Retention {
		if keep, set := policies.Of(name); set {
			return history.Retention{Events: keep, Bodies: keep}
		}
		return byDefault
	}
}

func (e *Engine) renewRetention() {
	h := &e.history
	if h.staleRules = h.Store == nil || h.replaying; !h.staleRules {
		h.Store.SetRetention(e.Retention(h.ByDefault))
	}
}

// SetPosition tells where the inputs that follow are in a log that is applied again after a
// restart, so that their events are recorded only once.
func (e *Engine) SetPosition(index uint64) {
	if h := &e.history; h.Store != nil {
		if h.replicated, h.replaying = true, !h.Store.Advance(index); h.staleRules {
			e.renewRetention()
		}
	}
}

// SetNotify has f told of each dead letter and each expiry. It must not call the engine back.
func (e *Engine) SetNotify(f func(tube.Notice)) {
	e.notify = f
	e.scheduler.SetNotify(f)
}

func (e *Engine) record(event *tube.Event) {
	store := e.history.Store
	if store == nil {
		return
	}
	by := e.causeOf(event)
	var body []byte
	if event.Kind != tube.EventReserve {
		var ok bool
		if body, ok = e.bodies.Bytes(event.Job.ID); !ok && store.WantsBody(event) && e.recordLater(event, by) {
			return
		}
	}
	store.Add(event, body, e.scheduler.Now(), *e.history.Skew, by)
}

func (e *Engine) causeOf(event *tube.Event) (by history.Client) {
	switch {
	case event.Holder != 0 && event.Kind != tube.EventRevoke && (e.actor == nil || e.actor.client == nil || e.actor.Client() != event.Holder):
		if holder := e.sessions.byClient[event.Holder]; holder != nil {
			by = holder.inHistory()
		}
	case event.Holder == 0 && (event.Kind == tube.EventBury || event.Kind == tube.EventDeadLetter || event.Kind == tube.EventExpire):
		// A policy has done it, even if a command has set that off.
	case e.actor != nil:
		by = e.actor.inHistory()
	case e.firing != "":
		by.Name = "schedule " + e.firing
	}
	return by
}

// recordLater is for the end of a job whose body is not in memory. It reports whether that will
// be read. Only a policy's keep_finished may make the queue wait for such reads.
func (e *Engine) recordLater(event *tube.Event, by history.Client) bool {
	h := &e.history
	if len(h.late) >= maxLateByDefault {
		if _, set := e.scheduler.Retention().Of(event.Job.Tube); !set {
			return false
		}
	}
	late := &lateEvent{*event, by}
	late.Job = new(*event.Job)
	rescued := e.bodies.Rescue(event.Job, func(body []byte, _ bool) {
		if len(h.late) > 0 && h.late[0] == late {
			e.recordOldestLate(body)
		}
	})
	if rescued {
		h.late = append(h.late, late)
	}
	return rescued
}

func (e *Engine) recordOldestLate(body []byte) {
	h := &e.history
	h.Store.Add(&h.late[0].Event, body, e.scheduler.Now(), *h.Skew, h.late[0].by)
	h.late[0], h.late = nil, h.late[1:]
}

// RecordLateEvents records the events that wait for their bodies, without those. It comes
// before the store is closed.
func (e *Engine) RecordLateEvents() {
	for len(e.history.late) > 0 {
		e.recordOldestLate(nil)
	}
}

// Link is that of the store.
func (h *recorder) Link(id, from uint64) {
	if h.Store != nil {
		h.Store.Link(id, from)
	}
}

func (s *Session) inHistory() history.Client {
	if s.label == "" {
		s.label = s.describe()
	}
	return history.Client{Name: s.label, Node: s.origin.Node}
}
