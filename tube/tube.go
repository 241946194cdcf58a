package tube

// A tube exists while it holds a job, or a client or a policy names it.
type tube struct {
	name   string
	number uint32

	serial     uint64   // counts the tubes as they are created
	neighbours [2]*tube // in that order
	dropped    bool

	queues       [states]queue
	waiters      watchList     // only the waiting clients that are in no group
	groupWatches []*groupWatch // of the groups that reserve from it
	stats        TubeStats     // without the fields that statsOf computes

	// matched and permanent follow from policies, which may be outdated. See policy.
	policies       *policySet
	matched        *Policy // never nil
	permanent      bool
	index          indexing
	overdraft      int    // the puts past MaxJobs, less the jobs that have left since
	recentReserves []Time // the latest reservations, oldest first, if the policy has a rate

	resumeAt Time // zero unless paused
	// restored is set if the tube was loaded with a pause in force. It keeps the
	// tube from being removed, since the clients that used it did not survive the
	// restart.
	restored bool

	// In Scheduler.unserved: the waitOrder of its first waiter, or a lower one.
	longestWait      uint64
	unservedPosition int

	alarm    Time // the tube's earliest timer
	position int
}

// Before breaks ties by name, so that the order does not depend on how the heap
// was built.
func (t *tube) Before(other *tube) bool {
	return t.alarm < other.alarm || t.alarm == other.alarm && t.name < other.name
}

func (t *tube) Position() *int { return &t.position }

// next returns the job that a reserve may take from the tube, if any.
func (t *tube) next() ref {
	if t.gate() != Open {
		return 0
	}
	return t.queues[Ready].first()
}

// tubeNamed finds or creates a tube. The caller must give it a job or a client,
// or call maybeDrop.
func (s *Scheduler) tubeNamed(name string) *tube {
	if t := s.tubes[name]; t != nil {
		return t
	}
	t := &tube{name: name, policies: s.policies}
	t.matched, t.permanent = s.policies.match(name)
	if n := len(s.freeNumbers) - 1; n >= 0 {
		t.number, s.freeNumbers = s.freeNumbers[n], s.freeNumbers[:n]
		s.tubesByNumber[t.number] = t
	} else {
		t.number = uint32(len(s.tubesByNumber))
		s.tubesByNumber = append(s.tubesByNumber, t)
	}
	s.created.add(t)
	s.tubes[name] = t
	return t
}

func (s *Scheduler) maybeDrop(t *tube) {
	if t.stats.Using+t.stats.Watching > 0 || t.stats.Jobs.Total() > 0 || t.restored || len(t.recentReserves) > 0 {
		return
	}
	if t.policy(); t.permanent {
		return
	}
	if t.resumeAt != 0 {
		s.setPause(t, 0)
	}
	s.tubeAlarms.Remove(t)
	s.created.remove(t)
	delete(s.tubes, t.name)
	s.tubesByNumber[t.number] = nil
	s.freeNumbers = append(s.freeNumbers, t.number)
}

// Intern returns a tube's name as a string, without allocating if the tube exists.
func (s *Scheduler) Intern(name []byte) string {
	if t := s.tubes[string(name)]; t != nil {
		return t.name
	}
	return string(name)
}

// Exists reports whether there is a tube of this name.
func (s *Scheduler) Exists(name string) bool { return s.tubes[name] != nil }

// TubeCount returns the number of tubes.
func (s *Scheduler) TubeCount() int { return len(s.tubes) }

// Pause keeps a tube's jobs from workers for some seconds; zero resumes it.
// It reports whether the tube exists.
func (s *Scheduler) Pause(name string, length uint32) bool {
	t := s.tubes[name]
	if t == nil {
		return false
	}
	t.stats.Pauses++
	s.setPause(t, length)
	s.serve()
	s.maybeDrop(t)
	return true
}

func (s *Scheduler) setPause(t *tube, length uint32) {
	t.stats.Pause, t.resumeAt = length, s.now+seconds(length)
	if length == 0 {
		t.resumeAt, t.restored = 0, false
		s.maybeServe(t)
	}
	s.rearm(t)
	if s.journal != nil {
		s.journal.Pause(t.name, length, t.resumeAt)
	}
}
