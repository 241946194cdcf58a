package tube

// maxFreeReservations bounds how many ended reservations are kept for reuse,
// which saves an allocation for each reserve.
const maxFreeReservations = 4096

// A reservation records that a client holds a job.
type reservation struct {
	client   *Client
	job      uint64
	tube     uint32 // its number
	since    Time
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

func (s *Scheduler) addReservation(c *Client, j *job) {
	var res *reservation
	if n := len(s.freeReservations) - 1; n >= 0 {
		res, s.freeReservations = s.freeReservations[n], s.freeReservations[:n]
	} else {
		res = new(reservation)
	}
	*res = reservation{client: c, job: j.id, tube: j.tube, since: s.now, deadline: j.at}
	c.reservations.Set(res)
	s.reservations.add(res)
}

func (s *Scheduler) removeReservation(id uint64) {
	res := s.reservations.remove(id)
	if res == nil {
		return // a job that was reserved before a restart
	}
	s.workTimes.observe(s.now - res.since)
	res.client.reservations.Remove(res)
	res.client.retries = max(0, res.client.retries-1)
	if res.client = nil; len(s.freeReservations) < maxFreeReservations {
		s.freeReservations = append(s.freeReservations, res)
	}
}

// heldBy returns a job if the client has reserved it.
func (s *Scheduler) heldBy(c *Client, id uint64) ref {
	if res := s.reservations.find(id); res == nil || res.client != c {
		return 0
	}
	return s.jobs.find(id)
}

// Touch gives a job that the client holds its whole time to run again.
func (s *Scheduler) Touch(c *Client, id uint64) bool {
	r := s.heldBy(c, id)
	if r == 0 {
		return false
	}
	s.copyForSnapshot(r)
	j, res := s.jobs.at(r), s.reservations.find(id)
	t := s.tubeOf(j)
	t.queues[Reserved].remove(&s.jobs, r)
	j.at = s.now + seconds(j.ttr)
	t.queues[Reserved].insert(&s.jobs, r)
	s.rearm(t)
	res.deadline = j.at
	c.reservations.Set(res)
	return true
}

// Release puts a job that the client holds back, after a delay in seconds.
func (s *Scheduler) Release(c *Client, id uint64, priority, delay uint32) bool {
	r := s.heldBy(c, id)
	if r == 0 {
		return false
	}
	j := s.jobs.at(r)
	s.leave(r)
	j.priority, j.delay = priority, delay
	j.releases++
	if s.tubeOf(j).policy().ReleaseToBack {
		j.order = s.takeOrder()
	}
	s.requeue(r, seconds(delay))
	s.serve()
	return true
}

// Bury sets a job that the client holds aside until it is kicked.
func (s *Scheduler) Bury(c *Client, id uint64, priority uint32) bool {
	r := s.heldBy(c, id)
	if r == 0 {
		return false
	}
	j := s.jobs.at(r)
	s.leave(r)
	j.priority = priority
	s.bury(r)
	s.recordStatus(j)
	s.serve()
	return true
}

func (s *Scheduler) bury(r ref) {
	j := s.jobs.at(r)
	j.buries++
	s.tubeOf(j).stats.Buries++
	s.stats.Buries++
	s.enterBuried(r)
}

// enterBuried puts a job last among its tube's buried jobs. They are sorted by
// time, so it gives the job a later time than the others even if the clock has
// stood still or, across a restart, gone back.
func (s *Scheduler) enterBuried(r ref) {
	last := s.tubeOf(s.jobs.at(r)).queues[Buried].end[after]
	s.enter(r, Buried, max(s.now, s.jobs.at(last).at+1))
}

// abandon takes back a job whose client is gone. The journal must be told, or a
// restart would find the job reserved, and take that reservation out of its count.
func (s *Scheduler) abandon(r ref) {
	s.leave(r)
	s.requeue(r, 0)
	if rationer, ok := s.journal.(Rationer); ok {
		rationer.MakeRoom(s)
	}
}

// uncount takes a reservation that the server has ended out of a job's reserves.
func (s *Scheduler) uncount(r ref) {
	s.copyForSnapshot(r)
	if j := s.jobs.at(r); j.reserves > 0 {
		j.reserves--
	}
}

// timeOut takes back a job whose time to run is over.
func (s *Scheduler) timeOut(r ref) {
	if s.withdrawOffer(r) {
		return
	}
	j := s.jobs.at(r)
	s.leave(r)
	j.timeouts++
	s.tubeOf(j).stats.Timeouts++
	s.stats.Timeouts++
	s.requeue(r, 0)
}
