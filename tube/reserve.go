package tube

// An Outcome is how a reserve ends.
type Outcome uint8

// The outcomes of a reserve.
const (
	Granted      Outcome = iota
	Waiting              // Config.Wake will report one of the other outcomes later
	TimedOut             // no job came in time, or another tube of the round has one
	DeadlineSoon         // a job that the client holds is in its last second
)

// Reserve gives the client the most urgent job of the tubes that it watches,
// waiting for one until the given time. A waiting client may only be passed to
// Interrupt, Bar and SetSuspended, or be disconnected.
func (s *Scheduler) Reserve(c *Client, until Time) (Outcome, *Job) {
	s.watchers.becomeWorker(c)
	s.watchers.maybeShareList(c)
	switch r := s.watchers.bestFor(c); {
	case r != 0:
		if !s.legacy.forgetsTimeouts {
			c.timeoutAt = until // see ReserveEnds
		}
		return Granted, s.lifecycle.grantAndServe(c, r)
	case c.deadlineSoonAt() <= s.now:
		return DeadlineSoon, nil
	case until <= s.now, c.hasJobElsewhere(s.now):
		return TimedOut, nil
	}
	s.watchers.startWaiting(c, until)
	return Waiting, nil
}

// ReserveJob gives the client a job that nobody holds, or returns nil.
func (s *Scheduler) ReserveJob(c *Client, id uint64) *Job {
	r := s.jobs.find(id)
	if r == 0 || s.jobs.at(r).state == Reserved || c.suspended {
		return nil
	}
	s.watchers.becomeWorker(c)
	return s.lifecycle.grantAndServe(c, r)
}

// Interrupt wakes a waiting client with TimedOut.
func (s *Scheduler) Interrupt(c *Client) {
	if c.waiting {
		s.watchers.stopWaiting(c)
		s.wake(c, TimedOut, nil)
	}
}

func (ws *watchers) becomeWorker(c *Client) {
	if !c.worker {
		c.worker = true
		ws.stats.Workers++
	}
}

func (ws *watchers) bestFor(c *Client) (best ref) {
	if c.shared != nil {
		return ws.bestForList(c.shared)
	}
	for w := range c.unbarredWatches {
		if r := w.tube.next(ws.now); r != 0 && (best == 0 || ws.jobs.at(r).key().less(ws.jobs.at(best).key())) {
			best = r
		}
	}
	return best
}

// grantAndServe is grant for a client that did not wait. The reservation may open the
// tube to those that do: it may expire a rate's old reservations before their timer has
// fired, or take the job that has held up a group or was about to expire.
func (lc *lifecycle) grantAndServe(c *Client, r ref) *Job {
	lc.grant(c, r)
	if t := lc.tubes.tubeOf(lc.jobs.at(r)); t.policy().Rate > 0 {
		lc.watchers.maybeServe(t)
	}
	lc.serve()
	return lc.store.describe(r)
}

// grant reserves a job for a client, and returns it.
func (lc *lifecycle) grant(c *Client, r ref) ref {
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	c.round.lastJob = c.round.visits
	lc.watchers.endClaim(c)
	var waited Time
	from := j.state
	if from == Ready {
		waited = lc.now - j.at
		lc.waitTimes.observe(waited)
	}
	lc.leave(r)
	if t.groups != nil {
		lc.groups.takeTurn(t, r)
	}
	lc.enter(r, Reserved, lc.now+lc.store.holdTime(t, r))
	lc.store.addReservation(c, j).waited = waited
	if t.policy().Rate > 0 {
		t.recentReserves = append(t.recentReserves, lc.now)
		lc.tubes.expireRate(t)
	}
	t.takePoolTurns(c, lc.now)
	lc.jobs.countReservation(r)
	lc.store.recordReservation(t, r, from)
	lc.observe(EventReserve, r, "")
	return r
}

func (ws *watchers) startWaiting(c *Client, until Time) {
	ws.endClaim(c)
	c.waiting, c.timeoutAt, c.waitOrder = true, until, ws.nextWaitOrder
	ws.nextWaitOrder++
	ws.stats.Waiting++
	if c.shared != nil {
		c.shared.waiters.add(waiterList, c.watched.end[before])
	} else {
		for w := range c.unbarredWatches {
			w.tube.waiters.add(waiterList, w)
		}
	}
	for st := range c.otherStops {
		st.tube.visitors.waiting.add(waiterList, &st.watch)
	}
	if c.alarm = min(until, c.deadlineSoonAt()); c.alarm != Never {
		ws.alarms.Set((*clientAlarm)(c))
	}
}

func (ws *watchers) stopWaiting(c *Client) {
	c.waiting = false
	ws.stats.Waiting--
	if c.shared != nil {
		c.shared.waiters.remove(waiterList, c.watched.end[before])
	} else {
		for w := range c.unbarredWatches {
			w.tube.waiters.remove(waiterList, w)
		}
	}
	for st := range c.otherStops {
		st.tube.visitors.waiting.remove(waiterList, &st.watch)
	}
	ws.alarms.Remove((*clientAlarm)(c))
}
