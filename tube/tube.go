package tube

import "beanpole/heap"

// A tube exists while it holds a job, or a client or a policy names it.
type tube struct {
	name   string
	number uint32

	serial     uint64   // counts the tubes as they are created
	neighbours [2]*tube // in that order
	dropped    bool

	queues [states]queue
	turns  heap.Heap[*group] // of its keyed groups that have ready jobs, or else of whole
	whole  group
	// These are nil in a tube that has never needed them.
	groups *groupSet
	expiry *expiry
	keys   *tubeKeys
	rescan *rescan // nil unless one is under way

	memberships []*membership // of pools
	view        *poolView     // nil unless the tube stands in for a pool

	bytes   int64           // of its jobs' bodies
	holders map[*Client]int // see maxUncounted

	waiters       watchList      // only the waiting clients that share no list
	sharedWatches []*sharedWatch // of the shared lists that have it
	visitors      visitors
	stats         TubeStats // without the fields that statsOf computes

	// matched and permanent follow from policies, which may be outdated. See policy.
	policies       *policySet
	matched        *Policy // never nil
	permanent      bool
	overdraft      int    // the puts past its limits, less the jobs that have left since
	recentReserves []Time // the latest reservations, oldest first, if the policy has a rate

	observed      bool
	observedUnder *policySet // the policies that observed follows from

	resumeAt Time // zero unless paused
	// keepsPause keeps the tube from being removed while its pause lasts. It is set by
	// KeepPause, and if the tube was loaded with a pause in force, since the clients
	// that used it did not survive the restart.
	keepsPause bool

	// In watchers.unserved: the rank that firstToWake returns, or a lower one.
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
func (t *tube) next(now Time) ref {
	if g, ok := t.turns.Min(); ok && !g.closed && t.gate(now) == Open {
		return g.ready.first()
	}
	return t.view.next(now)
}

// head returns the ready job whose turn it is, even if something holds it back.
func (t *tube) head() ref {
	if g, ok := t.turns.Min(); ok && !t.regrouping() {
		return g.ready.first()
	}
	return t.queues[Ready].first()
}

// A tubeSet creates, finds and removes the tubes, and keeps their timers.
type tubeSet struct {
	*common
	keyless     *keyless
	byName      map[string]*tube
	byNumber    []*tube
	freeNumbers []uint32
	created     tubeOrder
	policies    *policySet
	pools       poolSet
	alarms      heap.Heap[*tube]

	unreviewed *tube // from this one on, tubes may have outdated rules; see rescan.go
	reviewDue  Time
}

func newTubeSet(c *common, k *keyless) *tubeSet {
	return &tubeSet{common: c, keyless: k, byName: map[string]*tube{}, policies: new(policySet)}
}

func (ts *tubeSet) tubeOf(j *job) *tube { return ts.byNumber[j.tube] }

// tubeNamed finds or creates a tube. The caller must give it a job or a client,
// or call maybeDrop.
func (ts *tubeSet) tubeNamed(name string) *tube {
	if t := ts.byName[name]; t != nil {
		return t
	}
	t := &tube{name: name, policies: ts.policies}
	t.matched, t.permanent = ts.policies.match(name)
	if n := len(ts.freeNumbers) - 1; n >= 0 {
		t.number, ts.freeNumbers = ts.freeNumbers[n], ts.freeNumbers[:n]
		ts.byNumber[t.number] = t
	} else {
		t.number = uint32(len(ts.byNumber))
		ts.byNumber = append(ts.byNumber, t)
	}
	ts.created.add(t)
	ts.byName[name] = t
	t.whole.ready = &t.queues[Ready]
	ts.adoptRules(t)
	return t
}

func (ts *tubeSet) maybeDrop(t *tube) {
	if t.stats.Using+t.stats.Watching > 0 || t.stats.Jobs.Total() > 0 || t.keepsPause ||
		len(t.recentReserves) > 0 || t.groups.rateExpiry() != Never {
		return
	}
	if t.policy(); t.permanent {
		return
	}
	if t.resumeAt != 0 {
		ts.setPause(t, 0)
	}
	ts.alarms.Remove(t)
	ts.keyless.forget(t)
	t.leavePools()
	if ts.unreviewed == t {
		ts.unreviewed = t.neighbours[after]
	}
	ts.created.remove(t)
	delete(ts.byName, t.name)
	ts.byNumber[t.number] = nil
	ts.freeNumbers = append(ts.freeNumbers, t.number)
}

// Intern returns a tube's name as a string, without allocating if the tube exists.
func (s *Scheduler) Intern(name []byte) string {
	if t := s.tubes.byName[string(name)]; t != nil {
		return t.name
	}
	return string(name)
}

// Exists reports whether there is a tube of this name.
func (s *Scheduler) Exists(name string) bool { return s.tubes.byName[name] != nil }

// TubeCount returns the number of tubes.
func (s *Scheduler) TubeCount() int { return len(s.tubes.byName) }

// Pause keeps a tube's jobs from workers for some seconds; zero resumes it.
// It reports whether the tube exists.
func (s *Scheduler) Pause(name string, length uint32) bool {
	t := s.tubes.byName[name]
	if t == nil {
		return false
	}
	t.stats.Pauses++
	s.tubes.setPause(t, length)
	s.watchers.maybeServe(t)
	s.lifecycle.serve()
	s.tubes.maybeDrop(t)
	return true
}

// KeepPause makes a paused tube last until its pause ends, even without jobs or clients.
func (s *Scheduler) KeepPause(name string) {
	if t := s.tubes.byName[name]; t != nil && t.resumeAt != 0 {
		t.keepsPause = true
	}
}

// setPause must be followed by maybeServe if it may end a pause that clients wait for.
func (ts *tubeSet) setPause(t *tube, length uint32) {
	t.stats.Pause, t.resumeAt = length, ts.now+seconds(length)
	if length == 0 {
		t.resumeAt, t.keepsPause = 0, false
	}
	ts.rearm(t)
	if ts.journal != nil {
		ts.journal.Pause(t.name, length, ts.now+seconds(length))
	}
}
