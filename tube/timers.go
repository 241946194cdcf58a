package tube

// Advance sets the clock, which never goes back, and fires at most budget of
// the timers that are due, earliest first. If more are due, NextAlarm says so.
func (s *Scheduler) Advance(now Time, budget int) {
	s.now = max(s.now, now)
	for ; budget > 0; budget-- {
		at := s.NextAlarm()
		if at > s.now {
			break
		}
		if t, ok := s.tubeAlarms.Min(); ok && t.alarm == at {
			s.fire(t)
			continue
		}
		// A job that came before a client's alarm must reach the client first.
		if s.unserved.Len() > 0 {
			s.serve()
			continue
		}
		c, _ := s.clientAlarms.Min()
		s.fireClient((*Client)(c))
	}
	s.serve()
}

// NextAlarm returns when Advance next has work to do, or Never.
func (s *Scheduler) NextAlarm() Time {
	at := Never
	if t, ok := s.tubeAlarms.Min(); ok {
		at = t.alarm
	}
	if c, ok := s.clientAlarms.Min(); ok {
		at = min(at, c.alarm)
	}
	return at
}

// fireClient ends the wait of a client whose alarm is due, or goes on with its departure.
func (s *Scheduler) fireClient(c *Client) {
	if c.departed() {
		s.abandonJobsOf(c, 1)
		s.continueDeparture(c, s.now)
		return
	}
	s.stopWaiting(c)
	if c.alarm < c.timeoutAt {
		s.wake(c, DeadlineSoon, nil)
	} else {
		s.wake(c, TimedOut, nil)
	}
}

// fire runs a tube's earliest timer.
func (s *Scheduler) fire(t *tube) {
	switch t.alarm {
	case s.firstDue(t, Delayed):
		// This needs no record: a restart sees for itself that the time has come.
		r := t.queues[Delayed].first()
		s.leave(r)
		s.enter(r, Ready, s.jobs.at(r).at)
	case s.firstDue(t, Reserved):
		s.timeOut(t.queues[Reserved].first())
	case t.rateExpiry():
		s.expireRate(t)
		s.maybeServe(t)
		s.maybeDrop(t)
	default:
		s.setPause(t, 0)
		s.maybeDrop(t)
	}
}

func (s *Scheduler) firstDue(t *tube, state State) Time {
	if r := t.queues[state].first(); r != 0 {
		return s.jobs.at(r).at
	}
	return Never
}

// rearm must be called after any change to a tube's timers.
func (s *Scheduler) rearm(t *tube) {
	at := min(s.firstDue(t, Delayed), s.firstDue(t, Reserved), t.rateExpiry())
	if t.resumeAt != 0 {
		at = min(at, t.resumeAt)
	}
	switch {
	case at == Never:
		s.tubeAlarms.Remove(t)
	case at != t.alarm || t.position == 0:
		t.alarm = at
		s.tubeAlarms.Set(t)
	}
}
