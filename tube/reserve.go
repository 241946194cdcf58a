package tube

import "math"

// An Outcome is how a reserve ends.
type Outcome uint8

// The outcomes of a reserve.
const (
	Granted      Outcome = iota
	Waiting              // Config.Wake will report one of the other outcomes later
	TimedOut             // no job came in time
	DeadlineSoon         // a job that the client holds is in its last second
	Offered              // a job is set aside for the client, which must call Accept; see MakeOffers
)

// Reserve gives the client the most urgent job of the tubes that it watches,
// waiting for one until the given time. A waiting client may only be passed to
// Interrupt, Bar and SetSuspended, or be disconnected.
func (s *Scheduler) Reserve(c *Client, until Time) (Outcome, *Job) {
	s.watchers.becomeWorker(c)
	s.watchers.maybeShareList(c)
	switch r := s.watchers.bestFor(c); {
	case r != 0:
		return Granted, s.lifecycle.grant(c, r)
	case c.deadlineSoonAt() <= s.now:
		return DeadlineSoon, nil
	case until <= s.now:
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
	job := s.lifecycle.grant(c, r)
	if t := s.tubes.tubeOf(s.jobs.at(r)); t.policy().Rate > 0 {
		// The grant may have expired old reservations before their timer fired, and so
		// opened the tube to waiting clients.
		s.watchers.maybeServe(t)
		s.lifecycle.serve()
		job = s.store.describeWithBody(r)
	}
	return job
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
		if r := w.tube.next(); r != 0 && (best == 0 || ws.jobs.at(r).key().less(ws.jobs.at(best).key())) {
			best = r
		}
	}
	return best
}

func (lc *lifecycle) grant(c *Client, r ref) *Job {
	lc.reserve(c, r)
	return lc.countReservation(r)
}

func (lc *lifecycle) reserve(c *Client, r ref) {
	j := lc.jobs.at(r)
	if j.state == Ready {
		lc.waitTimes.observe(lc.now - j.at)
	}
	lc.leave(r)
	lc.enter(r, Reserved, lc.now+seconds(j.ttr))
	lc.store.addReservation(c, j)
	if t := lc.tubes.tubeOf(j); t.policy().Rate > 0 {
		t.recentReserves = append(t.recentReserves, lc.now)
		lc.tubes.expireRate(t)
	}
}

func (lc *lifecycle) countReservation(r ref) *Job {
	j := lc.jobs.at(r)
	j.reserves++
	if j.attempts < math.MaxUint16 {
		j.attempts++
	}
	lc.store.recordStatus(j)
	return lc.store.describeWithBody(r)
}

func (ws *watchers) startWaiting(c *Client, until Time) {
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
	ws.alarms.Remove((*clientAlarm)(c))
}
