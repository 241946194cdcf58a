package tube

import (
	"cmp"
	"math"
	"slices"
)

// An Outcome is how a reserve ends.
type Outcome uint8

// The outcomes of a reserve.
const (
	Granted      Outcome = iota
	Waiting              // not yet: Config.Wake will bring one of the others
	TimedOut             // no job came in time
	DeadlineSoon         // a job that the client holds is in its last second
)

// Reserve gives the client the most urgent job of the tubes that it watches,
// waiting for one until the given time. A waiting client may only be passed to
// Interrupt and Disconnect.
func (s *Scheduler) Reserve(c *Client, until Time) (Outcome, *Job) {
	s.becomeWorker(c)
	s.maybeJoinCrew(c)
	switch r := s.bestFor(c); {
	case r != 0:
		return Granted, s.grant(c, r)
	case c.marginAt() <= s.now:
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
	if r == 0 || s.jobs.at(r).state == Reserved {
		return nil
	}
	s.becomeWorker(c)
	job := s.grant(c, r)
	if t := s.tubeOf(s.jobs.at(r)); t.policy.Rate > 0 {
		// The grant may have opened the tube in the place of a timer that was due.
		s.maybeServe(t)
		s.serve()
		job = s.show(r)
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
	if c.crew != nil {
		return s.bestOffer(c.crew)
	}
	for w := range c.sources {
		if r := w.tube.next(); r != 0 && (best == 0 || s.jobs.at(r).key().less(s.jobs.at(best).key())) {
			best = r
		}
	}
	return best
}

func (s *Scheduler) grant(c *Client, r ref) *Job {
	j := s.jobs.at(r)
	if j.state == Ready {
		s.waits.observe(s.now - j.at)
	}
	s.leave(r)
	j.reserves++
	if j.attempts < math.MaxUint16 {
		j.attempts++
	}
	s.enter(r, Reserved, s.now+seconds(j.ttr))
	s.addHold(c, j)
	if t := s.tubeOf(j); t.policy.Rate > 0 {
		t.granted = append(t.granted, s.now)
		s.meter(t)
	}
	s.recordStatus(j)
	return s.show(r)
}

func (s *Scheduler) startWaiting(c *Client, until Time) {
	c.waiting, c.giveUpAt, c.ticket = true, until, s.nextTicket
	s.nextTicket++
	s.stats.Waiting++
	if c.crew != nil {
		c.crew.waiters.add(ofWaiters, c.watched.end[before])
	} else {
		for w := range c.sources {
			w.tube.waiters.add(ofWaiters, w)
		}
	}
	if c.alarm = min(until, c.marginAt()); c.alarm != Never {
		s.clientAlarms.Set((*alarmed)(c))
	}
}

func (s *Scheduler) stopWaiting(c *Client) {
	c.waiting = false
	s.stats.Waiting--
	if c.crew != nil {
		c.crew.waiters.remove(ofWaiters, c.watched.end[before])
	} else {
		for w := range c.sources {
			w.tube.waiters.remove(ofWaiters, w)
		}
	}
	s.clientAlarms.Remove((*alarmed)(c))
}

// maybeServe follows anything that may give a tube a job to hand out, or a more
// urgent one. Its waiters are served once the command has done all its work, so
// that each gets the most urgent of the jobs that it made ready.
func (s *Scheduler) maybeServe(t *tube) {
	for _, a := range t.seats {
		s.offer(a)
	}
	if !t.unserved && t.waiting() > 0 {
		t.unserved = true
		s.unserved = append(s.unserved, t)
	}
}

// serve hands jobs to waiting clients, the longest waiting first.
func (s *Scheduler) serve() {
	for len(s.unserved) > 0 {
		s.unserved = slices.DeleteFunc(s.unserved, func(t *tube) bool {
			t.unserved = t.waiting() > 0 && t.next() != 0
			return !t.unserved
		})
		if len(s.unserved) == 0 {
			return
		}
		c := slices.MinFunc(s.unserved, func(a, b *tube) int {
			return cmp.Compare(a.firstWaiter().ticket, b.firstWaiter().ticket)
		}).firstWaiter()
		s.stopWaiting(c)
		s.wake(c, Granted, s.grant(c, s.bestFor(c)))
	}
}
