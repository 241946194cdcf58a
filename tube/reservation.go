package tube

// maxFreeReservations bounds how many ended reservations are kept for reuse,
// which saves an allocation for each reserve.
const maxFreeReservations = 4096

// A reservation records that a client holds a job.
type reservation struct {
	client   *Client
	job      uint64
	tube     uint32 // its number
	counted  bool   // among that tube's holders
	since    Time
	waited   Time // before that; only the observer is told, so no snapshot has it
	deadline Time
	position int          // in its client's heap of reservations
	chain    *reservation // next in the same bucket of the index
}

func (res *reservation) Before(other *reservation) bool {
	return res.deadline < other.deadline || res.deadline == other.deadline && res.job < other.job
}

func (res *reservation) Position() *int { return &res.position }

// deadlineSoonAt is when the first of the client's reservations enters its last second.
func (c *Client) deadlineSoonAt() Time {
	if res, ok := c.reservations.Min(); ok {
		return res.deadline - Second
	}
	return Never
}

func (js *jobStore) addReservation(c *Client, j *job) *reservation {
	var res *reservation
	if n := len(js.freeReservations) - 1; n >= 0 {
		res, js.freeReservations = js.freeReservations[n], js.freeReservations[:n]
	} else {
		res = new(reservation)
	}
	*res = reservation{client: c, job: j.id, tube: j.tube, since: js.now, deadline: j.at}
	js.tubes.hold(res)
	js.reservations.add(res)
	return res
}

func (js *jobStore) removeReservation(id uint64) {
	res := js.reservations.remove(id)
	if res == nil {
		return // a job that was reserved before a restart
	}
	js.workTimes.observe(js.now - res.since)
	js.tubes.unhold(res)
	res.client.retries = max(0, res.client.retries-1)
	if res.client = nil; len(js.freeReservations) < maxFreeReservations {
		js.freeReservations = append(js.freeReservations, res)
	}
}

// heldBy returns a job if the client has reserved it.
func (js *jobStore) heldBy(c *Client, id uint64) ref {
	if res := js.reservations.find(id); res == nil || res.client != c {
		return 0
	}
	return js.jobs.find(id)
}

// Touch gives a job that the client holds its whole time to run again. It neither renews
// nor shortens a longer hold, unless it confirms the reservation.
func (s *Scheduler) Touch(c *Client, id uint64) bool {
	r := s.store.heldBy(c, id)
	if r == 0 {
		return false
	}
	s.store.copyForSnapshot(r)
	j, res := s.jobs.at(r), s.store.reservations.find(id)
	t := s.tubes.tubeOf(j)
	t.queues[Reserved].remove(&s.jobs, r)
	if j.at = max(j.at, s.now+seconds(j.ttr)); c.unconfirmed == id {
		j.at = s.now + s.store.holdTime(t, r)
	}
	t.queues[Reserved].insert(&s.jobs, r)
	s.tubes.rearm(t)
	res.deadline = j.at
	c.reservations.Set(res)
	return true
}

// Release puts a job that the client holds back, after a delay in seconds.
func (s *Scheduler) Release(c *Client, id uint64, priority, delay uint32) bool {
	r := s.store.heldBy(c, id)
	if r == 0 {
		return false
	}
	j := s.jobs.at(r)
	s.lifecycle.observe(EventRelease, r, "")
	s.lifecycle.leave(r)
	j.priority, j.delay = priority, delay
	s.jobs.addCount(r, releaseCount, +1)
	if s.tubes.tubeOf(j).policy().ReleaseToBack {
		j.order = s.store.takeOrder()
	}
	s.lifecycle.requeue(r, seconds(delay))
	s.lifecycle.serve()
	return true
}

// Bury sets a job that the client holds aside until it is kicked.
func (s *Scheduler) Bury(c *Client, id uint64, priority uint32) bool {
	r := s.store.heldBy(c, id)
	if r == 0 {
		return false
	}
	j := s.jobs.at(r)
	s.lifecycle.observe(EventBury, r, "")
	s.lifecycle.leave(r)
	j.priority = priority
	s.lifecycle.bury(r)
	s.store.recordStatus(r)
	s.lifecycle.serve()
	return true
}

func (lc *lifecycle) bury(r ref) {
	j := lc.jobs.at(r)
	lc.jobs.addCount(r, buryCount, +1)
	lc.tubes.tubeOf(j).stats.Buries++
	lc.stats.Buries++
	lc.enter(r, Buried, lc.nextBurial(lc.tubes.tubeOf(j)))
}

// nextBurial returns the time that puts a job last among a tube's buried jobs. It is
// later than theirs even if the clock has stood still or, across a restart, gone back.
func (lc *lifecycle) nextBurial(t *tube) Time {
	return max(lc.now, lc.jobs.at(t.queues[Buried].end[after]).at+1)
}

// abandon takes back a job whose client is gone. The journal must be told, or a
// restart would find the job reserved, and take that reservation out of its count.
func (lc *lifecycle) abandon(r ref) {
	lc.leave(r)
	lc.requeue(r, 0)
}

// uncount takes a reservation that the server has ended out of a job's reserves.
func (js *jobStore) uncount(r ref) {
	js.copyForSnapshot(r)
	if js.jobs.count(r, reserveCount) > 0 {
		js.jobs.addCount(r, reserveCount, -1)
	}
}

// timeOut takes back a job whose time to run is over.
func (lc *lifecycle) timeOut(r ref) {
	if lc.takeBack(r) {
		return
	}
	j := lc.jobs.at(r)
	lc.store.reportOverrun(r)
	lc.observe(EventTimeout, r, "")
	lc.leave(r)
	lc.jobs.addCount(r, timeoutCount, +1)
	lc.tubes.tubeOf(j).stats.Timeouts++
	lc.stats.Timeouts++
	lc.requeue(r, 0)
}
