package tube

// An operator who takes a job from its worker wants it to run again. So such a reservation
// counts neither among the job's reserves, by which Laravel would fail it unrun, nor among its
// attempts, and no backoff follows. It still counts against rates, since the work has begun.

// Revoke makes a reserved job ready, in the place that it had. It reports whether there was one.
func (s *Scheduler) Revoke(id uint64) bool {
	res := s.store.reservations.find(id)
	if res == nil {
		return false
	}
	holder := res.client
	s.lifecycle.revoke(s.jobs.find(id))
	s.watchers.renewWaitAlarm(holder)
	s.lifecycle.serve()
	return true
}

// Dismiss is for a client that an operator sends away, and whose connection has yet to close.
// It is given no more jobs, and its reservations are revoked: the first 256 at once, and any
// others when it departs. It must not be resumed.
func (s *Scheduler) Dismiss(c *Client) {
	c.dismissed = true
	s.SetSuspended(c, true)
	s.lifecycle.abandonJobsOf(c, departStep)
	s.watchers.renewWaitAlarm(c)
	s.lifecycle.serve()
}

// Dismissed reports whether the client has been passed to Dismiss.
func (c *Client) Dismissed() bool { return c.dismissed }

func (lc *lifecycle) revoke(r ref) {
	if lc.takeBack(r) {
		return
	}
	lc.observe(EventRevoke, r, "")
	lc.leave(r)
	lc.store.uncount(r)
	j := lc.jobs.at(r)
	j.attempts = max(j.attempts, 1) - 1
	lc.enqueue(r, 0)
	lc.store.recordStatus(r)
}

// renewWaitAlarm follows the end of a reservation whose last second a client may be waiting for.
func (ws *watchers) renewWaitAlarm(c *Client) {
	if !c.waiting {
		return
	}
	if c.alarm = min(c.timeoutAt, c.deadlineSoonAt()); c.alarm == Never {
		ws.alarms.Remove((*clientAlarm)(c))
	} else {
		ws.alarms.Set((*clientAlarm)(c))
	}
}
