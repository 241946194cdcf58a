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
	EventRevoke   // an operator has taken it from its holder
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
// is not zero, and with each move into them. Where no policy says, that is byDefault. The
// function may call Now and KeepFinished, and no other method. It is no part of a snapshot,
// and byDefault must not change once there have been events.
func (s *Scheduler) Observe(observer func(*Event), byDefault Time) {
	s.observer, s.keepByDefault = observer, byDefault
	s.renewObserving()
}

// Retention returns what the policies in force say of the tubes' events.
func (s *Scheduler) Retention() Retention { return s.tubes.policies.all }

// KeepFinished returns how long the events of a tube are wanted, which need not exist.
func (s *Scheduler) KeepFinished(tube string) Time {
	if keep, set := s.Retention().Of(tube); set {
		return keep
	}
	return s.keepByDefault
}

// A Retention tells how long policies want each tube's events kept. It never changes, so any
// goroutine may use it.
type Retention []Policy

// Of returns a tube's time, and whether any policy sets that. A tube whose own policy does
// not takes the longest time of those that name it as their DeadLetter or ExpireTo, so that
// a job's story goes on there.
func (r Retention) Of(name string) (keep Time, set bool) {
	if i := slices.IndexFunc(r, func(p Policy) bool { return Matches(p.Match, name) }); i >= 0 && r[i].setsRetention() {
		return r[i].KeepFinished, true
	}
	for i := range r {
		if p := &r[i]; p.setsRetention() && (p.DeadLetter == name || p.ExpireTo == name) {
			keep, set = max(keep, p.KeepFinished), true
		}
	}
	return keep, set
}

func (p *Policy) setsRetention() bool { return p.KeepFinished > 0 || p.KeepNothing }

func (s *Scheduler) renewObserving() {
	s.observing = s.observer != nil &&
		(s.keepByDefault > 0 || slices.ContainsFunc(s.tubes.policies.all, func(p Policy) bool { return p.KeepFinished > 0 }))
}

// observed reports whether the tube's events are wanted.
func (lc *lifecycle) observed(t *tube) bool {
	if set := lc.tubes.policies; t.observedUnder != set {
		t.observedUnder, t.observed = set, lc.wantsEvents(Retention(set.all).Of(t.name))
	}
	return t.observed
}

func (lc *lifecycle) wantsEvents(keep Time, set bool) bool {
	return keep > 0 || !set && lc.keepByDefault > 0
}

// observe tells the observer of an event. It overwrites the store's view.
func (lc *lifecycle) observe(kind EventKind, r ref, to string) {
	if lc.observing {
		lc.report(kind, r, to)
	}
}

func (lc *lifecycle) report(kind EventKind, r ref, to string) {
	j := lc.jobs.at(r)
	if !lc.observed(lc.tubes.tubeOf(j)) && (to == "" || !lc.wantsEvents(Retention(lc.tubes.policies.all).Of(to))) {
		return
	}
	e := &lc.event
	*e = Event{Kind: kind, Job: lc.store.describe(r), To: to}
	if res := lc.store.reservations.find(j.id); res != nil {
		e.Holder, e.Waited, e.Held = res.client.id, res.waited, lc.now-res.since
	}
	lc.observer(e)
}
