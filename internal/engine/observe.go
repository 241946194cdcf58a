package engine

import (
	"beanpole/internal/storage/history"
	"beanpole/tube"
)

// The history is each engine's own. No snapshot or digest has it, and only commands whose
// effect is Reads may look at it.

// KeepHistory gives the engine an empty history of at most limit bytes. The caller must
// trim it. Without this call, nothing is kept.
func (e *Engine) KeepHistory(limit int64) *history.History {
	e.history = history.New(limit, func(name string) tube.Time { return e.scheduler.KeepFinished(name) })
	return e.history
}

// SetNotify has f told of each dead letter and each expiry. It must not call the engine back.
func (e *Engine) SetNotify(f func(tube.Notice)) {
	e.notify = f
	e.scheduler.SetNotify(f)
}

func (e *Engine) record(event *tube.Event) {
	var by history.Client
	switch {
	case event.Holder != 0 && (e.actor == nil || e.actor.client == nil || e.actor.Client() != event.Holder):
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
	var body []byte
	if event.Kind > tube.EventReserve {
		var ok bool
		if body, ok = e.bodies.Bytes(event.Job.ID); !ok && e.history.WantsBody(event) && e.recordLater(event, by) {
			return
		}
	}
	e.history.Add(event, body, e.scheduler.Now(), by)
}

// recordLater is for the end of a job whose body is not in memory. It reports whether that will be read.
func (e *Engine) recordLater(event *tube.Event, by history.Client) bool {
	later := *event
	later.Job = new(*event.Job)
	return e.bodies.Rescue(event.Job, func(body []byte, _ bool) { e.history.Add(&later, body, e.scheduler.Now(), by) })
}

func (s *Session) inHistory() history.Client {
	if s.label == "" {
		s.label = s.origin.Peer.Label()
	}
	return history.Client{Name: s.label, Node: s.origin.Node}
}
