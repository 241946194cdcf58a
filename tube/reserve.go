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
	s.becomeWorker(c)
	s.maybeJoinGroup(c)
	switch r := s.bestFor(c); {
	case r != 0:
		return Granted, s.grant(c, r)
	case c.deadlineSoonAt() <= s.now:
		return DeadlineSoon, nil
	case until <= s.now:
		return TimedOut, nil
	}
	s.startWaiting(c, until)
	return Waiting, nil
}

// ReserveJob gives the client a job that nobody holds, or returns nil.
func (s *Scheduler) ReserveJob(c *Client, id uint64) *Job {
	r := s.jobs.find(id)
	if r == 0 || s.jobs.at(r).state == Reserved || c.suspended {
		return nil
	}
	s.becomeWorker(c)
	job := s.grant(c, r)
	if t := s.tubeOf(s.jobs.at(r)); t.policy().Rate > 0 {
		// The grant may have expired old reservations before their timer fired, and so
		// opened the tube to waiting clients.
		s.maybeServe(t)
		s.serve()
		job = s.describeWithBody(r)
	}
	return job
}

// Interrupt wakes a waiting client with TimedOut.
func (s *Scheduler) Interrupt(c *Client) {
	if c.waiting {
		s.stopWaiting(c)
		s.wake(c, TimedOut, nil)
	}
}

func (s *Scheduler) becomeWorker(c *Client) {
	if !c.worker {
		c.worker = true
		s.stats.Workers++
	}
}

func (s *Scheduler) bestFor(c *Client) (best ref) {
	if c.group != nil {
		return s.bestForGroup(c.group)
	}
	for w := range c.unbarredWatches {
		if r := w.tube.next(); r != 0 && (best == 0 || s.jobs.at(r).key().less(s.jobs.at(best).key())) {
			best = r
		}
	}
	return best
}

func (s *Scheduler) grant(c *Client, r ref) *Job {
	s.reserve(c, r)
	return s.countReservation(r)
}

func (s *Scheduler) reserve(c *Client, r ref) {
	j := s.jobs.at(r)
	if j.state == Ready {
		s.waitTimes.observe(s.now - j.at)
	}
	s.leave(r)
	s.enter(r, Reserved, s.now+seconds(j.ttr))
	s.addReservation(c, j)
	if t := s.tubeOf(j); t.policy().Rate > 0 {
		t.recentReserves = append(t.recentReserves, s.now)
		s.expireRate(t)
	}
}

func (s *Scheduler) countReservation(r ref) *Job {
	j := s.jobs.at(r)
	j.reserves++
	if j.attempts < math.MaxUint16 {
		j.attempts++
	}
	s.recordStatus(j)
	return s.describeWithBody(r)
}

func (s *Scheduler) startWaiting(c *Client, until Time) {
	c.waiting, c.timeoutAt, c.waitOrder = true, until, s.nextWaitOrder
	s.nextWaitOrder++
	s.stats.Waiting++
	if c.group != nil {
		c.group.waiters.add(waiterList, c.watched.end[before])
	} else {
		for w := range c.unbarredWatches {
			w.tube.waiters.add(waiterList, w)
		}
	}
	if c.alarm = min(until, c.deadlineSoonAt()); c.alarm != Never {
		s.clientAlarms.Set((*clientAlarm)(c))
	}
}

func (s *Scheduler) stopWaiting(c *Client) {
	c.waiting = false
	s.stats.Waiting--
	if c.group != nil {
		c.group.waiters.remove(waiterList, c.watched.end[before])
	} else {
		for w := range c.unbarredWatches {
			w.tube.waiters.remove(waiterList, w)
		}
	}
	s.clientAlarms.Remove((*clientAlarm)(c))
}
