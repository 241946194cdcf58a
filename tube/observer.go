package tube

import "slices"

// An EventKind is something that can happen to a job.
type EventKind uint8

// The kinds of event.
const (
	EventPut       EventKind = iota
	EventDuplicate           // a put added nothing, since this job was waiting
	EventReserve
	EventRelease
	EventTimeout
	EventDisconnect
	EventBury // by its holder, or by its policy after one of the three above
	EventKick
	EventMove
	EventDeadLetter // follows the event that ended its last attempt
	EventExpire
	EventFlush
	EventDelete
	EventTakeBack // of a reservation that was never confirmed
)

// An Event is one step in the life of a job. It is valid only during the call of
// the observer.
type Event struct {
	Kind EventKind
	// Job is as it is after a put or a reserve, and as it was before any other event.
	Job *Job
	To  string // the tube that it goes to, if any

	// These are zero unless a client holds the job.
	Holder uint64
	Waited Time // how long the job was ready before this reservation
	Held   Time
}

// Observe has a function called with each event in the tubes for which KeepFinished
// is not zero, and with each move into them. The function may call Now and
// KeepFinished, and no other method. It is no part of a snapshot.
func (s *Scheduler) Observe(observer func(*Event)) {
	s.observer = observer
	s.renewObserving()
}

// KeepFinished returns how long the events of a tube are wanted, which need not exist.
// A tube whose policy does not say takes the longest time of those that name it as
// their DeadLetter or ExpireTo, so that a job's story goes on there.
func (s *Scheduler) KeepFinished(tube string) Time { return s.tubes.policies.keepFinished(tube) }

func (set *policySet) keepFinished(name string) (keep Time) {
	if own, _ := set.match(name); own.KeepFinished > 0 {
		return own.KeepFinished
	}
	for i := range set.all {
		if p := &set.all[i]; p.DeadLetter == name || p.ExpireTo == name {
			keep = max(keep, p.KeepFinished)
		}
	}
	return keep
}

func (s *Scheduler) renewObserving() {
	s.observing = s.observer != nil && slices.ContainsFunc(s.tubes.policies.all, func(p Policy) bool { return p.KeepFinished > 0 })
}

// observed reports whether the tube's events are wanted.
func (ts *tubeSet) observed(t *tube) bool {
	if t.observedUnder != ts.policies {
		t.observedUnder, t.observed = ts.policies, ts.policies.keepFinished(t.name) > 0
	}
	return t.observed
}

// observe tells the observer of an event. It overwrites the store's view.
func (lc *lifecycle) observe(kind EventKind, r ref, to string) {
	if lc.observing {
		lc.report(kind, r, to)
	}
}

func (lc *lifecycle) report(kind EventKind, r ref, to string) {
	j := lc.jobs.at(r)
	if !lc.tubes.observed(lc.tubes.tubeOf(j)) && (to == "" || lc.tubes.policies.keepFinished(to) == 0) {
		return
	}
	e := &lc.event
	*e = Event{Kind: kind, Job: lc.store.describe(r), To: to}
	if res := lc.store.reservations.find(j.id); res != nil {
		e.Holder, e.Waited, e.Held = res.client.id, res.waited, lc.now-res.since
	}
	lc.observer(e)
}
