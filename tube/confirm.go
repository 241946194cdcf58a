package tube

import (
	"math"
	"slices"

	"beanpole/heap"
)

// A reservation is decided at once, but its reply may have to wait, and may never reach the
// worker. The caller then postpones it. Unless that is confirmed, its end counts as nothing:
// the job is ready again as it was before. Snapshots leave it out of the job's counts, and
// the journal has the job as ready.

// Postpone makes a client's latest reservation unconfirmed. Wake may call it. The client
// may then only be passed to Confirm, TakeBack, Bar and SetSuspended, or be disconnected.
func (s *Scheduler) Postpone(c *Client, id uint64) {
	r := s.store.heldBy(c, id)
	if r != 0 {
		s.store.copyForSnapshot(r)
	}
	if c.unconfirmed = id; r != 0 && s.journal != nil {
		s.store.setReceipt(r, s.journal.Update(s.store.describeConfirmed(r)))
	}
}

// Unconfirmed returns the job of the client's postponed reservation, or zero. That may
// have ended by now.
func (c *Client) Unconfirmed() uint64 { return c.unconfirmed }

// Confirm starts the time to run of a postponed reservation, and returns its job. It
// returns nil if the reservation has ended.
func (s *Scheduler) Confirm(c *Client) *Job {
	id := c.unconfirmed
	held := s.Touch(c, id)
	if c.unconfirmed = 0; !held {
		return nil
	}
	r := s.jobs.find(id)
	s.store.recordStatus(r)
	return s.store.describe(r)
}

// TakeBack ends a postponed reservation.
func (s *Scheduler) TakeBack(c *Client) {
	if r := s.store.heldBy(c, c.unconfirmed); r != 0 {
		s.lifecycle.takeBack(r)
	}
	c.unconfirmed = 0
	s.lifecycle.serve()
}

// SetAside buries a job that no worker can be given, if it is ready or its reservation is
// unconfirmed. It reports whether it did.
func (s *Scheduler) SetAside(id uint64) bool {
	r, lc := s.jobs.find(id), s.lifecycle
	if r == 0 || !lc.takeBack(r) && s.jobs.at(r).state != Ready {
		return false
	}
	lc.observe(EventBury, r, "")
	lc.leave(r)
	lc.bury(r)
	s.store.recordStatus(r)
	lc.serve()
	return true
}

// ReserveEnds returns when the client's last reserve times out, and when the last second
// of a confirmed reservation begins.
func (c *Client) ReserveEnds() (timeout, deadlineSoon Time) {
	for res := range heap.Sorted(&c.reservations) {
		if res.job != c.unconfirmed {
			return c.timeoutAt, res.deadline - Second
		}
	}
	return c.timeoutAt, Never
}

func (js *jobStore) isUnconfirmed(id uint64) bool {
	res := js.reservations.find(id)
	return res != nil && res.client.unconfirmed == id
}

// takeBack undoes a reservation if its client may not have seen it, and reports whether it did.
func (lc *lifecycle) takeBack(r ref) bool {
	j := lc.jobs.at(r)
	if !lc.store.mayBeUnseen(j.id) {
		return false
	}
	lc.observe(EventTakeBack, r, "")
	if !lc.legacy.keepsRate {
		lc.refundRates(lc.tubes.tubeOf(j), r)
	}
	lc.leave(r)
	lc.jobs.addCount(r, reserveCount, -1)
	j.attempts--
	lc.enqueue(r, 0)
	lc.store.recordStatus(r)
	return true
}

// refundRates must be followed by the job's leave, which refreshes its group and its timers.
func (lc *lifecycle) refundRates(t *tube, r ref) {
	at := lc.store.reservations.find(lc.jobs.at(r).id).since
	if i, found := slices.BinarySearch(t.recentReserves, at); found {
		if lc.store.snapshot != nil { // it shares the array
			t.recentReserves = slices.Clone(t.recentReserves)
		}
		if t.recentReserves = slices.Delete(t.recentReserves, i, i+1); len(t.recentReserves) == 0 {
			t.recentReserves = nil
		}
	}
	if g := lc.jobs.groupOf(r); g != nil && !lc.groups.refundMeter(t, g, at) && t.groups.recentReserves.remove(groupReserve{at, g.name}) {
		g.recent--
		lc.groups.bytes -= groupReserveBytes
	}
}

func (t *table) countReservation(r ref) {
	t.addCount(r, reserveCount, +1)
	if j := t.at(r); j.attempts < math.MaxUint16 {
		j.attempts++
	}
}

// confirmedStatus is status without an unconfirmed reservation in its counts, which is how
// a copy of the job must have it.
func (js *jobStore) confirmedStatus(r ref) Status {
	status := js.status(r)
	if status.State == Reserved && js.isUnconfirmed(js.jobs.at(r).id) {
		status.Reserves, status.Attempts = status.Reserves-1, status.Attempts-1
	}
	return status
}

// describeConfirmed is describe as if an unconfirmed reservation had been taken back, which
// is what a restart must find.
func (js *jobStore) describeConfirmed(r ref) *Job {
	job := js.describe(r)
	if job.State == Reserved && js.isUnconfirmed(job.ID) {
		job.Status = js.confirmedStatus(r)
		job.State, job.At = Ready, js.now
	}
	return job
}
