package tube

// Advance sets the clock, which never goes back, and fires at most budget of
// the timers that are due, earliest first. If more are due, NextAlarm says so.
func (s *Scheduler) Advance(now Time, budget int) {
	s.now = max(s.now, now)
	for budget > 0 {
		at := s.NextAlarm()
		if at > s.now {
			break
		}
		if t, ok := s.tubes.alarms.Min(); ok && t.alarm == at {
			budget -= s.lifecycle.fire(t)
			continue
		}
		if s.tubes.absentAlarm() == at {
			budget--
			s.tubes.endAbsentPause()
			continue
		}
		if s.groups.pauses.alarm() == at {
			budget--
			s.lifecycle.endGroupPause()
			continue
		}
		if s.tubes.reviewAlarm() == at {
			budget = s.lifecycle.review(budget)
			continue
		}
		budget--
		// A job that came before a client's alarm must reach the client first.
		if s.watchers.unserved.Len() > 0 {
			s.lifecycle.serve()
			continue
		}
		c, _ := s.watchers.alarms.Min()
		s.lifecycle.fireClient((*Client)(c))
	}
	s.lifecycle.serve()
}

// NextAlarm returns when Advance next has work to do, or Never.
func (s *Scheduler) NextAlarm() Time {
	at := min(s.tubes.reviewAlarm(), s.tubes.absentAlarm(), s.groups.pauses.alarm())
	if t, ok := s.tubes.alarms.Min(); ok {
		at = min(at, t.alarm)
	}
	if c, ok := s.watchers.alarms.Min(); ok {
		at = min(at, c.alarm)
	}
	return at
}

// fireClient ends the wait or the claim of a client whose alarm is due, or goes on with its departure.
func (lc *lifecycle) fireClient(c *Client) {
	if c.departed() {
		lc.abandonJobsOf(c, 1)
		lc.watchers.continueDeparture(c, lc.now)
		return
	}
	if !c.waiting {
		lc.watchers.endClaim(c)
		return
	}
	lc.watchers.stopWaiting(c)
	if c.alarm < c.timeoutAt {
		lc.wake(c, DeadlineSoon, nil)
	} else {
		lc.wake(c, TimedOut, nil)
	}
}

// fire runs a tube's earliest timer, and returns how many timers that counts as.
func (lc *lifecycle) fire(t *tube) (cost int) {
	lc.tubes.copyForSnapshot(t)
	switch t.alarm {
	case lc.tubes.firstDue(t, Delayed):
		// This needs no record: a restart sees for itself that the time has come.
		r := t.queues[Delayed].first()
		lc.leave(r)
		lc.enter(r, Ready, lc.jobs.at(r).at)
	case lc.tubes.firstDue(t, Reserved):
		lc.timeOut(t.queues[Reserved].first())
	case t.rateExpiry():
		lc.tubes.expireRate(t)
		lc.watchers.maybeServe(t)
		lc.tubes.maybeDrop(t)
	case t.groups.rateExpiry():
		lc.groups.expireRate(t)
		lc.watchers.maybeServe(t)
		lc.tubes.maybeDrop(t)
	case t.expiry.alarm():
		lc.expire(t)
	case t.rescan.alarm():
		return lc.rescanJob(t)
	default:
		lc.tubes.setPause(t, 0)
		lc.watchers.maybeServe(t)
		lc.tubes.maybeDrop(t)
	}
	return 1
}

func (ts *tubeSet) firstDue(t *tube, state State) Time {
	if r := t.queues[state].first(); r != 0 {
		return ts.jobs.at(r).at
	}
	return Never
}

// rearm must be called after any change to a tube's timers.
func (ts *tubeSet) rearm(t *tube) {
	t.tellPoolsServable() // a pause, a rate and a policy all change together with the timers
	at := min(ts.firstDue(t, Delayed), ts.firstDue(t, Reserved), t.rateExpiry(), t.groups.rateExpiry(), t.rescan.alarm())
	if t.expiry != nil {
		t.expiry.renewAlarm(&ts.jobs)
		at = min(at, t.expiry.alarm())
	}
	if t.resumeAt != 0 {
		at = min(at, t.resumeAt)
	}
	switch {
	case at == Never:
		ts.alarms.Remove(t)
	case at != t.alarm || t.position == 0:
		t.alarm = at
		ts.alarms.Set(t)
	}
}
