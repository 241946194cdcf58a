package tube

// Put adds a job to the client's tube, copying the body, and returns its id.
// The delay and the time to run are in seconds; the latter is at least one.
//
// A policy can keep the job from being added. Put then returns the id of a ready
// or delayed duplicate (any one, if there are several), or zero if the tube is
// full. A full tube still takes one job for each that the client holds there.
func (s *Scheduler) Put(c *Client, priority, delay, ttr uint32, body []byte) uint64 {
	s.CountProducer(c)
	t := c.used
	id, fp := s.duplicate(t, body)
	switch {
	case id != 0:
		t.stats.Duplicates++
		s.stats.Duplicates++
	case t.full() && !s.admitRetry(c):
		t.stats.Overflows++
		s.stats.Overflows++
	default:
		id = s.put(t, priority, delay, ttr, body, fp)
		s.serve()
	}
	return id
}

// CountProducer counts a client among the producers, as Put does. It is for a
// put that was refused.
func (s *Scheduler) CountProducer(c *Client) {
	if !c.producer {
		c.producer = true
		s.stats.Producers++
	}
}

// put adds a job without checking the tube's policy. The fingerprint must be the one
// that duplicate returned for the body.
func (s *Scheduler) put(t *tube, priority, delay, ttr uint32, body []byte, fp fingerprint) uint64 {
	r, j := s.create(s.nextID, t, body)
	s.nextID++
	j.created, j.order = s.now, s.takeOrder()
	j.priority, j.delay, j.ttr = priority, delay, max(ttr, 1)
	if fp != unread {
		s.keys.entry(r).fingerprint = fp
	}
	s.enqueue(r, seconds(delay))
	t.stats.Puts++
	s.stats.Puts++
	s.recordJob(r)
	return j.id
}

// Delete removes a job, unless another client holds it.
func (s *Scheduler) Delete(c *Client, id uint64) bool {
	r := s.jobs.find(id)
	if r == 0 || s.jobs.at(r).state == Reserved && s.reservations.find(id).client != c {
		return false
	}
	s.delete(r)
	s.serve()
	return true
}

func (s *Scheduler) delete(r ref) {
	j := s.jobs.at(r)
	s.tubeOf(j).stats.Deletes++
	s.stats.Deletes++
	if s.journal != nil {
		s.journal.Delete(j.id, j.receipt)
	}
	s.destroy(r)
}

// KickJob makes a buried or delayed job ready.
func (s *Scheduler) KickJob(id uint64) bool {
	r := s.jobs.find(id)
	if state := s.jobs.at(r).state; r == 0 || state != Buried && state != Delayed {
		return false
	}
	s.kick(r)
	s.serve()
	return true
}

func (s *Scheduler) kick(r ref) {
	j := s.jobs.at(r)
	s.leave(r)
	j.kicks++
	j.attempts = 0
	s.enqueue(r, 0)
	s.recordStatus(j)
}

// Peek returns a job, or nil.
func (s *Scheduler) Peek(id uint64) *Job { return s.describeWithBody(s.jobs.find(id)) }

// PeekFirst returns the first job in a state in the client's tube, or nil.
func (s *Scheduler) PeekFirst(c *Client, state State) *Job {
	return s.describeWithBody(c.used.queues[state].first())
}

// Describe returns a job without its body, or nil.
func (s *Scheduler) Describe(id uint64) *Job {
	r := s.jobs.find(id)
	if r == 0 {
		return nil
	}
	return s.describe(s.jobs.at(r))
}
