package tube

import "beanpole/internal/payload"

// Put adds a job to the client's tube, copying the body, and returns its id.
// The delay and the time to run are in seconds; the latter is at least one.
//
// A policy can keep the job from being added. Put then returns the id of a ready
// or delayed duplicate (any one, if there are several), or zero if the tube or the
// job's group is full. These still take one job for each that the client holds there.
func (s *Scheduler) Put(c *Client, priority, delay, ttr uint32, body []byte) uint64 {
	s.CountProducer(c)
	t := c.used
	job, id := s.lifecycle.inspectPut(t, body, delay, c.peeked)
	switch {
	case id != 0:
		t.stats.Duplicates++
		s.stats.Duplicates++
		s.lifecycle.observe(EventDuplicate, s.jobs.find(id), "")
	case !s.lifecycle.admit(c, &job):
		t.stats.Overflows++
		s.stats.Overflows++
	default:
		if job.isCopy {
			c.peeked = 0
		}
		id = s.lifecycle.put(t, priority, delay, ttr, &job)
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

// put adds a job without checking the tube's policy.
func (lc *lifecycle) put(t *tube, priority, delay, ttr uint32, job *newJob) uint64 {
	r, j := lc.store.create(lc.store.nextID, t)
	lc.store.bodies.store(r, j, job.body)
	lc.store.nextID++
	j.created, j.order = lc.now, lc.store.takeOrder()
	j.priority, j.delay, j.ttr = priority, delay, max(ttr, 1)
	if job.fingerprint != unread {
		lc.store.keys.entry(r).fingerprint = job.fingerprint
	}
	if job.group != "" {
		lc.groups.assign(t, r, job.group)
	}
	if job.group == payload.NoGroup && len(t.groups.rule.By) > 0 {
		t.stats.Keyless++
		lc.stats.Keyless++
	}
	lc.enqueue(r, seconds(delay))
	t.stats.Puts++
	lc.stats.Puts++
	lc.store.recordJob(r)
	lc.observe(EventPut, r, "")
	if lc.store.cache.limit > 0 {
		lc.store.cacheNew(t, r)
	}
	return j.id
}

// Delete removes a job, unless another client holds it.
func (s *Scheduler) Delete(c *Client, id uint64) bool {
	r := s.jobs.find(id)
	if r == 0 || s.jobs.at(r).state == Reserved && s.store.reservations.find(id).client != c {
		return false
	}
	s.lifecycle.observe(EventDelete, r, "")
	s.lifecycle.delete(r)
	s.lifecycle.serve()
	return true
}

func (lc *lifecycle) delete(r ref) {
	lc.tubes.tubeOf(lc.jobs.at(r)).stats.Deletes++
	lc.stats.Deletes++
	lc.discard(r)
}

func (lc *lifecycle) flush(r ref) {
	lc.observe(EventFlush, r, "")
	lc.tubes.tubeOf(lc.jobs.at(r)).stats.Flushed++
	lc.stats.Flushed++
	lc.delete(r)
}

// discard removes a job for good.
func (lc *lifecycle) discard(r ref) {
	if j := lc.jobs.at(r); lc.journal != nil {
		lc.journal.Delete(j.id, lc.store.receipt(r))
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
	lc.observe(EventKick, r, "")
	j := lc.jobs.at(r)
	lc.leave(r)
	j.kicks++
	j.attempts = 0
	lc.enqueue(r, 0)
	lc.store.recordStatus(r)
}

// Peek returns a job, or nil.
func (s *Scheduler) Peek(id uint64) *Job { return s.store.describeWithBody(s.jobs.find(id)) }

// PeekFirst returns the first job in a state in the client's tube, or nil. Of the
// ready jobs, that is the one whose turn it is, even if something holds it back.
func (s *Scheduler) PeekFirst(c *Client, state State) *Job {
	if state == Ready {
		return s.store.describeWithBody(c.used.head())
	}
	return s.store.describeWithBody(c.used.queues[state].first())
}

// Describe returns a job without its body, or nil.
func (s *Scheduler) Describe(id uint64) *Job {
	r := s.jobs.find(id)
	if r == 0 {
		return nil
	}
	return s.store.describe(r)
}
