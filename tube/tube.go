package tube

import "beanpole/heap"

// A tube exists while it holds a job, or a client or a policy names it. See absent.go
// for what outlasts that.
type tube struct {
	name   string
	number uint32
	// copiedBy is the number of the last tubeCopier that has copied the tube.
	copiedBy uint32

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

	resumeAt   Time // zero unless paused
	keepsPause bool // see KeepPause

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
	byNumber    numbered[tube]
	freeNumbers []uint32
	created     tubeOrder
	records     tubeRecords
	policies    *policySet
	pools       poolSet
	alarms      heap.Heap[*tube]

	unreviewed *tube // from this one on, tubes may have outdated rules; see rescan.go
	reviewDue  Time

	copier  *tubeCopier // nil unless a snapshot has tubes left to copy
	copiers uint32      // how many there have been
}

func newTubeSet(c *common, k *keyless) *tubeSet {
	ts := &tubeSet{common: c, keyless: k, byName: map[string]*tube{}, policies: new(policySet)}
	ts.records.byName = map[string]*tubeRecord{}
	return ts
}

func (ts *tubeSet) tubeOf(j *job) *tube {
	t := ts.byNumber.at(j.tube)
	ts.copyForSnapshot(t)
	return t
}

// tubeNamed finds or creates a tube. The caller must give it a job or a client,
// or call maybeDrop.
func (ts *tubeSet) tubeNamed(name string) *tube {
	if t := ts.byName[name]; t != nil {
		ts.copyForSnapshot(t)
		return t
	}
	t := &tube{name: name, policies: ts.policies}
	t.matched, t.permanent = ts.policies.match(name)
	ts.revive(t)
	ts.byNumber.set(t.number, t)
	ts.created.add(t)
	ts.byName[name] = t
	t.whole.ready = &t.queues[Ready]
	ts.adoptRules(t)
	return t
}

func (ts *tubeSet) takeNumber() (number uint32) {
	if n := len(ts.freeNumbers) - 1; n >= 0 {
		number, ts.freeNumbers = ts.freeNumbers[n], ts.freeNumbers[:n]
		return number
	}
	number = ts.byNumber.len
	ts.byNumber.set(number, nil)
	return number
}

func (ts *tubeSet) maybeDrop(t *tube) {
	if t.stats.Using+t.stats.Watching > 0 || t.stats.Jobs.Total() > 0 ||
		len(t.recentReserves) > 0 || t.groups.rateExpiry() != Never {
		return
	}
	if t.policy(); t.permanent || ts.staysForPause(t) {
		return
	}
	ts.copyForSnapshot(t)
	ts.alarms.Remove(t)
	ts.keyless.forget(t)
	t.leavePools()
	if ts.unreviewed == t {
		ts.unreviewed = t.neighbours[after]
	}
	ts.created.remove(t)
	delete(ts.byName, t.name)
	ts.byNumber.set(t.number, nil)
	ts.retire(t)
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

// TubeCount returns the number of tubes that exist or are paused.
func (s *Scheduler) TubeCount() int { return len(s.tubes.byName) + s.tubes.records.paused.Len() }
