package tube

// maxSpareHolds bounds what is kept so that reserving need not allocate.
const maxSpareHolds = 4096

// A hold is one client's reservation of one job.
type hold struct {
	client   *Client
	job      uint64
	since    Time
	deadline Time
	position int   // among its client's
	chain    *hold // next in the same bucket of the index
}

func (h *hold) Before(other *hold) bool {
	return h.deadline < other.deadline || h.deadline == other.deadline && h.job < other.job
}

func (h *hold) Position() *int { return &h.position }

// marginAt is when the first of the client's reservations enters its last second.
func (c *Client) marginAt() Time {
	if h, ok := c.holds.Min(); ok {
		return h.deadline - Second
	}
	return Never
}

func (s *Scheduler) addHold(c *Client, j *job) {
	var h *hold
	if n := len(s.spareHolds) - 1; n >= 0 {
		h, s.spareHolds = s.spareHolds[n], s.spareHolds[:n]
	} else {
		h = new(hold)
	}
	*h = hold{client: c, job: j.id, since: s.now, deadline: j.at}
	c.holds.Set(h)
	s.holds.add(h)
}

func (s *Scheduler) dropHold(id uint64) {
	h := s.holds.remove(id)
	if h == nil {
		return // a job that was reserved before a restart
	}
	s.works.observe(s.now - h.since)
	h.client.holds.Remove(h)
	if h.client = nil; len(s.spareHolds) < maxSpareHolds {
		s.spareHolds = append(s.spareHolds, h)
	}
}

// heldBy returns a job if the client has reserved it.
func (s *Scheduler) heldBy(c *Client, id uint64) ref {
	if h := s.holds.find(id); h == nil || h.client != c {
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
	s.preserve(r)
	j, h := s.jobs.at(r), s.holds.find(id)
	t := s.tubeOf(j)
	t.queues[Reserved].remove(&s.jobs, r)
	j.at = s.now + seconds(j.ttr)
	t.queues[Reserved].insert(&s.jobs, r)
	s.rearm(t)
	h.deadline = j.at
	c.holds.Set(h)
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
	if s.tubeOf(j).policy.ReleaseToBack {
		j.order = s.takeOrder()
	}
	s.comeBack(r, seconds(delay))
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

// enterBuried puts a job last among the buried, even if the clock has stood
// still or, across a restart, gone back.
func (s *Scheduler) enterBuried(r ref) {
	last := s.tubeOf(s.jobs.at(r)).queues[Buried].end[after]
	s.enter(r, Buried, max(s.now, s.jobs.at(last).at+1))
}

// abandon takes back a job whose holder has gone. Without a policy that needs
// no record, since a restart does the same to every reserved job.
func (s *Scheduler) abandon(r ref) {
	s.leave(r)
	if s.tubeOf(s.jobs.at(r)).policy == &noPolicy {
		s.enqueue(r, 0)
	} else {
		s.comeBack(r, 0)
	}
}

// timeOut takes back a job whose time to run is over.
func (s *Scheduler) timeOut(r ref) {
	j := s.jobs.at(r)
	s.leave(r)
	j.timeouts++
	s.tubeOf(j).stats.Timeouts++
	s.stats.Timeouts++
	s.comeBack(r, 0)
}
