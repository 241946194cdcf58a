package tube

import "slices"

// An expiryRule is the part of a policy that concerns expiry. Snapshots store it.
type expiryRule struct {
	After Time
	To    string
	// SparesOrigins leaves out the jobs that have an origin: dead letters and expired jobs.
	SparesOrigins bool
}

// coversLike reports whether the same jobs can expire by two rules.
func (rule expiryRule) coversLike(other expiryRule) bool {
	return (rule.After > 0) == (other.After > 0) && rule.SparesOrigins == other.SparesOrigins
}

// expiryRule returns the rule that a tube's policy gives it. Nothing expires in a tube to
// which its expired jobs would come back by expiring, so expiry cannot loop.
func (ts *tubeSet) expiryRule(t *tube) expiryRule {
	rule := ts.expiryRuleOf(t.name, t.policy())
	for hops, to := len(ts.policies.all), rule.To; hops > 0 && to != ""; hops-- {
		if to == t.name {
			return expiryRule{}
		}
		p, _ := ts.policies.match(to)
		to = ts.expiryRuleOf(to, p).To
	}
	return rule
}

// expiryRuleOf is expiryRule without regard to loops.
//
// A job is set aside so that someone can look at it, and a pattern may match its new tube
// by accident. So a pattern expires nothing in a tube that jobs are sent to. Nor does it
// expire such a job anywhere else, since a later policy may no longer name its tube.
func (ts *tubeSet) expiryRuleOf(name string, p *Policy) expiryRule {
	if p.ExpireAfter <= 0 {
		return expiryRule{}
	}
	spares := !ts.legacy.patternsExpireAll && (p.Match != name || bool(p.ExpiryByDefault))
	if spares && slices.ContainsFunc(ts.policies.all, func(from Policy) bool { return from.DeadLetter == name || from.ExpireTo == name }) {
		return expiryRule{}
	}
	return expiryRule{p.ExpireAfter, p.ExpireTo, spares}
}

// An expiry is the state of a tube whose jobs expire, or once did.
type expiry struct {
	rule expiryRule
	// jobs has the ready and buried jobs. A job's key is when it would have begun
	// to wait, had it never been reserved or delayed.
	jobs queue
	// notBefore lets other timers go first while many jobs expire, and puts off an
	// expiry for which the disk has no room.
	notBefore Time
	due       Time // of the next expiry; rearm keeps it up to date
}

// enabled is false for nil.
func (x *expiry) enabled() bool { return x != nil && x.rule.After > 0 }

// alarm is Never for nil.
func (x *expiry) alarm() Time {
	if x == nil {
		return Never
	}
	return x.due
}

func (x *expiry) renewAlarm(jobs *table) {
	if x.due = Never; x.enabled() && x.jobs.len > 0 {
		x.due = max(x.dueOf(jobs, x.jobs.first()), x.notBefore)
	}
}

func (x *expiry) dueOf(jobs *table, r ref) Time {
	return Time(x.jobs.in(jobs).key(r).major) + x.rule.After
}

// expires reports whether the time in a state counts towards a job's expiry.
func (s State) expires() bool { return s == Ready || s == Buried }

// waitedBy returns how long a job has been ready or buried by some time, all told.
func (s *Status) waitedBy(now Time) Time {
	if !s.State.expires() {
		return s.Waited
	}
	return s.Waited + max(0, now-s.At)
}

// ExpiresIn returns how much longer a job may be ready or buried, or false if it cannot
// expire in its tube.
func (s *Scheduler) ExpiresIn(job *Job) (Time, bool) {
	t := s.tubes.byName[job.Tube]
	if t == nil || !s.store.mayExpire(t, job.ID) {
		return 0, false
	}
	return max(0, t.expiry.rule.After-job.waitedBy(s.now)), true
}

// mayExpire reports whether the tube's rule covers one of its jobs.
func (js *jobStore) mayExpire(t *tube, id uint64) bool {
	return t.expiry.enabled() && (!t.expiry.rule.SparesOrigins || js.origins[id] == "")
}

// indexExpiry puts a job into its tube's queue of those that can expire, or takes it
// out, as its state and the rule ask.
func (js *jobStore) indexExpiry(t *tube, r ref) {
	j := js.jobs.at(r)
	js.setExpiring(t, r, j.state.expires() && js.mayExpire(t, j.id))
}

func (js *jobStore) setExpiring(t *tube, r ref, expiring bool) {
	switch q, j := &t.expiry.jobs, js.jobs.at(r); {
	case expiring == q.in(&js.jobs).has(r):
		return
	case expiring:
		q.link(&js.jobs, r, key{int64(j.at - js.jobs.waited(r)), j.id})
	default:
		q.unlink(&js.jobs, r)
	}
	js.tubes.rearm(t)
}

// stopExpiry follows a job's leaving a state, and keeps how long it has waited.
func (js *jobStore) stopExpiry(t *tube, r ref) {
	js.setExpiring(t, r, false)
	waited := js.jobs.waited(r)
	if t.expiry.enabled() {
		waited = new(js.status(r)).waitedBy(js.now)
	}
	js.jobs.setWaited(r, max(0, waited)) // a negative one applied only to the state that has ended
}

// expire deletes or moves the job that has waited longest in a tube.
func (lc *lifecycle) expire(t *tube) {
	if lc.catchUpExpiry(t) {
		lc.watchers.maybeServe(t)
		return
	}
	r, to := t.expiry.jobs.first(), t.expiry.rule.To
	if !lc.hasRoom(to != "") {
		t.expiry.notBefore = lc.now + Second
		lc.tubes.rearm(t)
		lc.watchers.maybeServe(t)
		return
	}
	t.expiry.notBefore = lc.now
	lc.observe(EventExpire, r, to)
	lc.notify(EventExpire, r, to)
	t.stats.Expired++
	lc.stats.Expired++
	if to == "" {
		lc.discard(r)
	} else {
		lc.expireTo(r, to)
	}
}

// catchUpExpiry does what the review and the rescan have yet to do about the next job to
// expire, and reports whether there was anything. So no job expires by an outdated rule.
func (lc *lifecycle) catchUpExpiry(t *tube) bool {
	if !lc.legacy.patternsExpireAll && lc.tubes.unreviewed != nil && t.expiry.rule != lc.tubes.expiryRule(t) {
		lc.tubes.adoptRules(t)
		return true
	}
	r := t.expiry.jobs.first()
	if lc.store.mayExpire(t, lc.jobs.at(r).id) {
		return false
	}
	lc.store.copyForSnapshot(r)
	lc.store.setExpiring(t, r, false)
	return true
}

// expireTo moves a job. A dead letter keeps its origin, which is where it can be worked.
func (lc *lifecycle) expireTo(r ref, to string) {
	j := lc.jobs.at(r)
	origin := lc.store.origins[j.id]
	if origin == "" || origin == to {
		origin = lc.tubes.tubeOf(j).name
	}
	lc.leave(r)
	j.order = lc.store.takeOrder()
	lc.relocate(r, to, origin, Ready, lc.now)
}
