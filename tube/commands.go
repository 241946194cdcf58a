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
	id, fp := s.store.duplicate(t, body)
	switch {
	case id != 0:
		t.stats.Duplicates++
		s.stats.Duplicates++
	case t.full() && !s.lifecycle.admitRetry(c):
		t.stats.Overflows++
		s.stats.Overflows++
	default:
		id = s.lifecycle.put(t, priority, delay, ttr, body, fp)
		s.lifecycle.serve()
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
func (lc *lifecycle) put(t *tube, priority, delay, ttr uint32, body []byte, fp fingerprint) uint64 {
	r, j := lc.store.create(lc.store.nextID, t, body)
	lc.store.nextID++
	j.created, j.order = lc.now, lc.store.takeOrder()
	j.priority, j.delay, j.ttr = priority, delay, max(ttr, 1)
	if fp != unread {
		lc.store.keys.entry(r).fingerprint = fp
	}
	lc.enqueue(r, seconds(delay))
	t.stats.Puts++
	lc.stats.Puts++
	lc.store.recordJob(r)
	return j.id
}

// Delete removes a job, unless another client holds it.
func (s *Scheduler) Delete(c *Client, id uint64) bool {
	r := s.jobs.find(id)
	if r == 0 || s.jobs.at(r).state == Reserved && s.store.reservations.find(id).client != c {
		return false
	}
	s.lifecycle.delete(r)
	s.lifecycle.serve()
	return true
}

func (lc *lifecycle) delete(r ref) {
	j := lc.jobs.at(r)
	lc.tubes.tubeOf(j).stats.Deletes++
	lc.stats.Deletes++
	if lc.journal != nil {
		lc.journal.Delete(j.id, j.receipt)
	}
	lc.destroy(r)
}

// KickJob makes a buried or delayed job ready.
func (s *Scheduler) KickJob(id uint64) bool {
	r := s.jobs.find(id)
	if state := s.jobs.at(r).state; r == 0 || state != Buried && state != Delayed {
		return false
	}
	s.lifecycle.kick(r)
	s.lifecycle.serve()
	return true
}

func (lc *lifecycle) kick(r ref) {
	j := lc.jobs.at(r)
	lc.leave(r)
	j.kicks++
	j.attempts = 0
	lc.enqueue(r, 0)
	lc.store.recordStatus(j)
}

// Peek returns a job, or nil.
func (s *Scheduler) Peek(id uint64) *Job { return s.store.describeWithBody(s.jobs.find(id)) }

// PeekFirst returns the first job in a state in the client's tube, or nil.
func (s *Scheduler) PeekFirst(c *Client, state State) *Job {
	return s.store.describeWithBody(c.used.queues[state].first())
}

// Describe returns a job without its body, or nil.
func (s *Scheduler) Describe(id uint64) *Job {
	r := s.jobs.find(id)
	if r == 0 {
		return nil
	}
	return s.store.describe(s.jobs.at(r))
}
