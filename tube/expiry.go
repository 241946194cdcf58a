package tube

// An expiryRule is the part of a policy that concerns expiry. Snapshots store it.
type expiryRule struct {
	After Time
	To    string
}

// expiryRule returns the rule for a tube. Nothing expires in a tube to which its
// expired jobs would come back by expiring, so expiry cannot loop.
func (set *policySet) expiryRule(name string, p *Policy) expiryRule {
	if p.ExpireAfter <= 0 {
		return expiryRule{}
	}
	rule := expiryRule{p.ExpireAfter, p.ExpireTo}
	for hops := len(set.all); hops > 0 && p.ExpireAfter > 0 && p.ExpireTo != ""; hops-- {
		if p.ExpireTo == name {
			return expiryRule{}
		}
		p, _ = set.match(p.ExpireTo)
	}
	return rule
}

// An expiry is the state of a tube whose jobs expire, or once did.
type expiry struct {
	rule expiryRule
	// jobs has the ready and buried jobs. A job's key is when it would have begun
	// to wait, had it never been reserved or delayed.
	jobs queue
	// notBefore lets other timers go first while many jobs expire, and puts off a
	// move for which the disk has no room.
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

// ExpiresIn returns how much longer a job may be ready or buried, or false if nothing
// expires in its tube.
func (s *Scheduler) ExpiresIn(job *Job) (Time, bool) {
	t := s.tubes.byName[job.Tube]
	if t == nil || !t.expiry.enabled() {
		return 0, false
	}
	return max(0, t.expiry.rule.After-job.waitedBy(s.now)), true
}

// indexExpiry puts a job into its tube's queue of those that can expire, or takes it
// out, as its state and the rule ask.
func (js *jobStore) indexExpiry(t *tube, r ref) {
	j := js.jobs.at(r)
	js.setExpiring(t, r, t.expiry.enabled() && j.state.expires())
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
	r, to := t.expiry.jobs.first(), t.expiry.rule.To
	rationer, _ := lc.journal.(Rationer)
	if to != "" && rationer != nil && !rationer.MayGrow() {
		t.expiry.notBefore = lc.now + Second
		lc.tubes.rearm(t)
		lc.watchers.maybeServe(t)
		return
	}
	t.expiry.notBefore = lc.now
	lc.observe(EventExpire, r, to)
	t.stats.Expired++
	lc.stats.Expired++
	if to == "" {
		lc.discard(r)
	} else {
		lc.expireTo(r, to)
	}
	if rationer != nil {
		rationer.MakeRoom(lc.scheduler)
	}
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
