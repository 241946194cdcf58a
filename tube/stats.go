package tube

// Counts tells how many jobs are in each state.
type Counts struct {
	ByState [states]int
	Urgent  int // ready, with a priority under 1024
}

// Total returns the number of jobs in all states.
func (c *Counts) Total() int {
	return c.ByState[Ready] + c.ByState[Reserved] + c.ByState[Delayed] + c.ByState[Buried]
}

// Stats describes the whole scheduler. Totals start at zero with each process.
type Stats struct {
	Jobs  Counts
	Tubes int

	Connections int
	Producers   int // connections that have put
	Workers     int // connections that have tried to reserve
	Waiting     int

	TotalConnections, Puts, Deletes, Timeouts, Buries uint64

	Flushed uint64 // those of the Deletes that a Flush has made
	PolicyStats
	Reports
}

// TubeStats describes one tube. Totals start at zero when it is created.
type TubeStats struct { //nolint:revive // Stats describes the whole scheduler.
	Jobs                     Counts
	Using, Watching, Waiting int

	Puts, Deletes, Timeouts, Buries, Pauses uint64

	Flushed uint64 // those of the Deletes that a Flush has made

	Waited Time // how long the next ready job has been ready
	Gate   Gate
	Policy *Policy // nil if none matches
	PolicyStats
	Reports

	Bytes int64 // of its jobs' bodies, wherever they are

	ThroughPools int `json:",omitempty"` // those of Watching that watch a pool of another name

	// Servable are the ready jobs that workers could reserve now. A pool has its members', unless it is paused.
	Servable int `json:",omitempty"`

	Groups      int // those that have jobs
	KeylessJobs int // the jobs in which GroupBy finds no key

	Pause     uint32 // the length of the pause in force, in seconds
	PauseLeft Time
}

// PolicyStats counts what policies have done.
type PolicyStats struct {
	Duplicates  uint64 // puts that found their job waiting
	Overflows   uint64 // puts that found the tube or their group full
	DeadLetters uint64 // jobs moved out after their last attempt
	Expired     uint64 // jobs deleted or moved out after ExpireAfter
	Keyless     uint64 // puts in which GroupBy found no key
}

// Stats returns the scheduler's counters.
func (s *Scheduler) Stats() Stats {
	stats := s.stats
	stats.Tubes = len(s.tubes.byName)
	return stats
}

// TubeStats returns a tube's counters, or false if there is no such tube.
func (s *Scheduler) TubeStats(name string) (TubeStats, bool) {
	t := s.tubes.byName[name]
	if t == nil {
		return TubeStats{}, false
	}
	return s.tubes.statsOf(t), true
}

func (ts *tubeSet) statsOf(t *tube) TubeStats {
	stats := t.stats
	stats.Bytes = t.bytes
	stats.Waiting, stats.PauseLeft, stats.Gate = t.waiting(), max(0, t.resumeAt-ts.now), t.gate(ts.now)
	t.addPoolClients(&stats)
	if stats.Servable = t.servable(); ts.pools.byName[t.name] != nil && stats.Gate != Paused {
		stats.Servable = ts.pools.byName[t.name].servable
	}
	if t.policy() != &noPolicy {
		stats.Policy = t.policy()
	}
	if r := t.head(); r != 0 {
		stats.Waited = max(0, ts.now-ts.jobs.at(r).at)
		if stats.Gate == Open && t.next(ts.now) == 0 {
			if stats.Gate = Regrouping; !t.regrouping() {
				stats.Gate = t.groups.closedGate(&ts.jobs, r)
			}
		}
	}
	if t.groups != nil {
		t.groups.addTo(&stats)
	}
	return stats
}

// Times returns how long jobs were ready before they were reserved, and how
// long they were then held.
func (s *Scheduler) Times() (waitTimes, workTimes Histogram) { return s.waitTimes, s.workTimes }

// Memory returns the bytes that the jobs and their groups take up without their bodies,
// and those of a snapshot that is under way.
func (s *Scheduler) Memory() int64 { return s.store.memory() + s.groups.bytes }

func (js *jobStore) memory() int64 {
	const perEntry = 100 // of a map
	return js.jobs.memory() + int64(js.reservations.len+len(js.origins))*perEntry + js.index.memory() + js.snapshot.memory()
}

// Overhead estimates the bytes that the tubes and clients take up.
func (s *Scheduler) Overhead() int64 {
	const perClient, perWatch, perSharedWatch = 600, 96, 64
	return int64(len(s.tubes.byName))*perTube + s.tubes.pauseMemory() + s.groups.pauses.bytes + int64(s.stats.Connections)*perClient +
		int64(s.watchers.watches)*perWatch + int64(s.watchers.sharedWatches)*perSharedWatch + s.watchers.roundBytes + s.tubes.pools.overhead()
}

func (js *jobStore) count(t *tube, j *job, delta int) {
	t.bytes += int64(delta) * int64(j.size)
	t.stats.Jobs.count(j, delta)
	js.stats.Jobs.count(j, delta)
	if t.memberships != nil {
		t.countInPools(j, delta)
		t.tellPoolsServable()
	}
}

func (c *Counts) count(j *job, delta int) {
	if c.ByState[j.state] += delta; j.state == Ready && j.priority < urgentBelow {
		c.Urgent += delta
	}
}

// JobCount returns the number of jobs.
func (s *Scheduler) JobCount() int { return int(s.jobs.last) }
