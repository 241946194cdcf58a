package tube

// A NewJob is a job that is about to be put.
type NewJob struct {
	Priority   uint32
	Delay, TTR uint32 // in seconds; a time to run is at least one
	Timeout    uint32 // see Job
	Body       []byte // is only passed on, to the Journal and the BodyStore
	Keys       Keys   // by the tube's KeyRules

	// These are for a job that comes from another server.
	Buried   bool
	Reserves uint32
}

// Put adds a job to the client's tube, and returns its id.
//
// A policy can keep the job from being added. Put then returns the id of a ready
// or delayed duplicate, or zero if the tube or the job's group is full. These still
// take one job for each that the client holds.
func (s *Scheduler) Put(c *Client, job *NewJob) uint64 {
	s.CountProducer(c)
	t := c.used
	s.tubes.copyForSnapshot(t)
	var id uint64
	switch r := s.store.duplicate(t, job, c); {
	case r != 0:
		id = s.jobs.at(r).id
		s.lifecycle.merge(t, r)
	case !s.lifecycle.admit(c, job):
		t.stats.Overflows++
		s.stats.Overflows++
		return 0
	default:
		id = s.lifecycle.put(t, job)
	}
	s.lifecycle.serve()
	return id
}

// Import adds a job from another server to the client's tube, and returns its id. That
// server has accepted it, so like a job that is moved it is neither merged nor refused.
func (s *Scheduler) Import(c *Client, job *NewJob) uint64 {
	s.tubes.copyForSnapshot(c.used)
	id := s.lifecycle.put(c.used, job)
	s.lifecycle.serve()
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
func (lc *lifecycle) put(t *tube, job *NewJob) uint64 {
	r, j := lc.store.create(lc.store.nextID, t)
	lc.store.nextID++
	j.created, j.order, j.size = lc.now, lc.store.takeOrder(), uint32(len(job.Body))
	j.priority, j.delay, j.ttr = job.Priority, job.Delay, max(job.TTR, 1)
	lc.store.setTimeout(r, job.Timeout)
	if t.mayNeedKeys() {
		lc.giveKeys(t, r, &job.Keys)
	}
	if job.Keys.Group == NoGroup {
		t.stats.Keyless++
		lc.stats.Keyless++
	}
	if lc.jobs.addCount(r, reserveCount, int(job.Reserves)); job.Buried {
		lc.enter(r, Buried, lc.nextBurial(t))
	} else {
		lc.enqueue(r, seconds(job.Delay))
	}
	t.countPut()
	lc.stats.Puts++
	if lc.journal != nil {
		lc.store.setReceipt(r, lc.journal.Store(lc.store.describe(r), job.Body))
	}
	lc.bodies.Add(j.id, job.Body, lc.jobsAhead(t, r))
	lc.observe(EventPut, r, "")
	return j.id
}

// jobsAhead estimates how many jobs will be served before a new one.
func (lc *lifecycle) jobsAhead(t *tube, r ref) int {
	q := &t.queues[Ready]
	if g := lc.jobs.groupOf(r); g != nil {
		q = g.ready
	}
	switch {
	case lc.jobs.at(r).state != Ready:
		return distant
	case q.end[after] != r: // it is more urgent than the backlog
		return 0
	}
	return q.len - 1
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
	lc.tubes.tubeOf(lc.jobs.at(r)).countDelete()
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
	lc.jobs.addCount(r, kickCount, +1)
	j.attempts = 0
	lc.enqueue(r, 0)
	lc.store.recordStatus(r)
}

// First returns the first job in a state in the client's tube, or nil. Of the
// ready jobs, that is the one whose turn it is, even if something holds it back.
func (s *Scheduler) First(c *Client, state State) *Job {
	if state == Ready {
		return s.store.describe(c.used.head())
	}
	return s.store.describe(c.used.queues[state].first())
}

// Describe returns a job, or nil.
func (s *Scheduler) Describe(id uint64) *Job { return s.store.describe(s.jobs.find(id)) }
