package tube

// A waiting client may have vanished long ago, along with the node that it was
// connected to. A job that is granted to it would use up an attempt unseen. So in a
// tube that counts attempts, the job can first be offered: it is reserved, but the
// reservation counts only once the client has accepted it. A job whose body is absent
// is offered too, and can be accepted once that has been fetched.

// A reserve whose job is absent ends on time even if the disk hangs. But a job is ready,
// so its read gets at least this long before TimedOut, and before DeadlineSoon.
const (
	leastBeforeTimeout  = 5 * Second
	leastBeforeDeadline = Second / 2
)

// MakeOffers has waiting clients woken with Offered instead of Granted, for the
// jobs of tubes with MaxAttempts or Backoff. The setting is no part of a snapshot.
func (s *Scheduler) MakeOffers() { s.offers = true }

// Offered reports whether the client has been woken with Offered, and has not yet
// called Accept. Such a client may only be passed to Accept, Interrupt and SetSuspended, or be
// disconnected. If the job stays Absent, the client is woken with TimedOut or DeadlineSoon.
func (c *Client) Offered() bool { return c.offer != 0 }

// Offer returns the id of the job that the client was Offered, or zero.
func (c *Client) Offer() uint64 { return c.offer }

// Accept ends a reserve that was Offered a job. If the offer has outlasted the job's
// time to run, the reserve goes on as if it had not been made. While the job is
// Absent, the offer stands.
func (s *Scheduler) Accept(c *Client) (Outcome, *Job) {
	r := s.store.heldBy(c, c.offer)
	if r != 0 && s.store.lacksBody(s.jobs.at(r)) {
		return Offered, nil
	}
	if c.offer = 0; r == 0 {
		return s.resumeReserve(c)
	}
	s.watchers.alarms.Remove((*clientAlarm)(c))
	s.Touch(c, s.jobs.at(r).id)
	return Granted, s.lifecycle.countReservation(r)
}

// resumeReserve goes on with a reserve whose offer has gone. Another offer gets no more
// time than that one had left, or a run of damaged jobs could keep the reserve from ending.
func (s *Scheduler) resumeReserve(c *Client) (Outcome, *Job) {
	limit, limited := c.alarm, c.position != 0
	s.watchers.alarms.Remove((*clientAlarm)(c))
	outcome, job := s.Reserve(c, c.timeoutAt)
	if outcome == Offered && limited {
		s.lifecycle.endOfferBy(c, limit)
	}
	return outcome, job
}

// handOut wakes a waiting client with a job.
func (lc *lifecycle) handOut(c *Client, r ref) {
	j := lc.jobs.at(r)
	p := lc.tubes.tubeOf(j).policy()
	mayVanish := lc.offers && lc.level >= secondLevel && (p.MaxAttempts > 0 || len(p.Backoff) > 0)
	if !mayVanish && !lc.store.lacksBody(j) {
		lc.wake(c, Granted, lc.grant(c, r))
		if rationer, ok := lc.journal.(Rationer); ok {
			rationer.MakeRoom(lc.scheduler) // one command may serve any number of clients
		}
		return
	}
	lc.offer(c, r)
	lc.wake(c, Offered, nil)
}

func (lc *lifecycle) offer(c *Client, r ref) {
	deadlineSoon := c.deadlineSoonAt() // of its other jobs
	lc.reserve(c, r)
	c.offer = lc.jobs.at(r).id
	lc.limitOffer(c, deadlineSoon)
}

// limitOffer sets the alarm of a client whose offer may await a body, or brings it forward.
func (lc *lifecycle) limitOffer(c *Client, deadlineSoon Time) {
	if !lc.store.readsBodies() {
		return
	}
	lc.endOfferBy(c, min(max(c.timeoutAt, lc.now+leastBeforeTimeout), max(deadlineSoon, lc.now+leastBeforeDeadline)))
}

func (lc *lifecycle) endOfferBy(c *Client, at Time) {
	if at != Never && (c.position == 0 || at < c.alarm) {
		c.alarm = at
		lc.watchers.alarms.Set((*clientAlarm)(c))
	}
}

func (lc *lifecycle) giveUpOffer(c *Client) {
	if r := lc.store.heldBy(c, c.offer); r != 0 {
		lc.withdrawOffer(r)
	}
	c.offer = 0
	lc.watchers.alarms.Remove((*clientAlarm)(c))
}

// withdrawOffer makes a reserved job ready again if its client has not accepted it,
// and reports whether it did.
func (lc *lifecycle) withdrawOffer(r ref) bool {
	if !lc.store.isOffered(lc.jobs.at(r).id) {
		return false
	}
	lc.leave(r)
	lc.enqueue(r, 0)
	return true
}

// isOffered reports whether a job is set aside for a client that has not accepted it.
func (js *jobStore) isOffered(id uint64) bool {
	res := js.reservations.find(id)
	return res != nil && res.client.offer == id
}
