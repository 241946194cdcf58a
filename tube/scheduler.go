// Package tube is the scheduler of a work queue: jobs, tubes, clients and timers.
//
// It is a deterministic state machine. It reads no clock, does no I/O, starts no
// goroutine and takes no lock, and map order decides nothing. The caller gives it
// the time with Advance, and commands as method calls. Results are returned,
// except that a blocked reserve is answered through Config.Wake; changes that
// must survive a restart go to a Journal.
//
// It decides without bodies. Of each it knows the size, and the Keys that the caller
// has read from it.
//
// No call's cost grows with the number of tubes, groups, clients or jobs, beyond
// O(log n) and the client's own reservations and watch list. A reserve does not even walk
// a long watch list, unless that list has just changed. A call that works on many
// jobs is given a budget, and a later call continues the work.
package tube

// DefaultTube always exists, and is where every client starts.
const DefaultTube = "default"

// Config connects a scheduler to its surroundings. Nothing in it may call the
// scheduler, except that Wake may call CountsAttempts and Postpone.
type Config struct {
	// Wake ends a reserve that was Waiting. The job is nil unless Granted.
	Wake func(c *Client, outcome Outcome, job *Job)
	// Notify is told of each dead letter and each expiry, but not of those that a Loader
	// replays. It may be nil.
	Notify func(Notice)
	// Bodies keeps the bodies of the jobs. It may be nil.
	Bodies BodyStore
	// Policies are in force from the start, as if given to SetPolicies.
	Policies []Policy
}

// A Scheduler holds all of a queue's state. It is not safe for concurrent use.
type Scheduler struct {
	*common
	// Each of these layers calls only those above it here.
	keyless   *keyless
	tubes     *tubeSet
	store     *jobStore
	groups    *groupIndex
	watchers  *watchers
	lifecycle *lifecycle

	schedules map[string]Schedule
}

// common is what all layers of a scheduler share.
type common struct {
	wake    func(*Client, Outcome, *Job)
	journal Journal
	noticed func(Notice)
	bodies  BodyStore
	legacy  legacy

	observer      func(*Event)
	keepByDefault Time
	observing     bool  // there is an observer, and some tube's events may be wanted
	event         Event // what the observer is handed

	now                  Time
	jobs                 table
	stats                Stats
	waitTimes, workTimes Histogram
}

// New returns an empty scheduler whose clock reads now.
func New(now Time, config Config) *Scheduler {
	s := empty(now, config.Bodies)
	s.wake, s.noticed = config.Wake, config.Notify
	s.tubes.tubeNamed(DefaultTube)
	s.SetPolicies(config.Policies)
	return s
}

func empty(now Time, bodies BodyStore) *Scheduler {
	if bodies == nil {
		bodies = noBodies{}
	}
	c := &common{now: now, jobs: newTable(), bodies: bodies}
	s := &Scheduler{common: c, keyless: &keyless{common: c}, schedules: map[string]Schedule{}}
	s.tubes = newTubeSet(c, s.keyless)
	s.store, s.watchers = newJobStore(c, s.tubes), newWatchers(c, s.tubes)
	s.keyless.index = &s.store.index
	s.groups = &groupIndex{common: c, tubes: s.tubes, store: s.store}
	s.lifecycle = &lifecycle{common: c, keyless: s.keyless, tubes: s.tubes, store: s.store, groups: s.groups, watchers: s.watchers}
	return s
}

type noBodies struct{}

func (noBodies) Add(uint64, []byte, int) {}
func (noBodies) Adopt([]byte)            {}
func (noBodies) Remove(uint64)           {}

// Now returns the scheduler's clock.
func (s *Scheduler) Now() Time { return s.now }
