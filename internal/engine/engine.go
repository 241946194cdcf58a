// Package engine is the work queue as a deterministic state machine: the clients'
// sessions, the commands and their guards, and the schedules, on top of the
// scheduler in package tube.
//
// Inputs and the time go in; replies come out through each session's Output, and
// changes through the scheduler's journal. The engine reads no clock and touches
// no socket or file, and it does not know whether it is replicated. Engines that
// are given the same calls in the same order stay equal.
//
// To add a command, give it a row in table.go and a handler.
package engine

import (
	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/storage/bodies"
	"beanpole/protocol"
	"beanpole/tube"
)

// These limits are not settings, so that all copies of a queue agree on them.
const (
	maxTubes   = 1_000_000
	maxWatched = 10_000
)

// An Engine holds all the state of one queue. It is not safe for concurrent use.
type Engine struct {
	host      Host
	auditor   func(access.Peer, Change) // may be nil
	notify    func(tube.Notice)         // likewise
	scheduler *tube.Scheduler
	bodies    *bodies.Store
	timetable timetable
	level     Level
	legacy    legacy
	confirms  bool
	maxTubes  int // lower in tests

	sessions      sessions
	lastClient    uint64
	clusterDrains bool
	counts        [256]uint64 // of commands, by verb

	tally  ownCounts // on a node, what is not in counts yet
	guests int       // likewise, the connections that are not in sessions

	symptoms symptoms

	history recorder
	actor   *Session // whose input is being applied
	firing  string   // the schedule whose job is being put

	lateDelete func(*Overrun, tube.Time) // may be nil

	verdicts    map[uint64]tube.Pick // of the Step that is being applied
	document    protocol.Document    // the reply that is being built
	groupRoom   [512]byte            // for a key and its group's name
	listed      int                  // the names in all listings
	searchBytes int                  // what all searches and censuses hold
	backups     []*runningBackup
	remembered  rememberedCounts
}

// New returns an empty engine at a feature level, whose clock reads now.
func New(host Host, level Level, now tube.Time) *Engine {
	e := &Engine{host: host, level: level, maxTubes: maxTubes, sessions: newSessions(), symptoms: newSymptoms(), verdicts: map[uint64]tube.Pick{}}
	store := bodies.New()
	e.setScheduler(tube.New(now, e.schedulerConfig(store)), store)
	return e
}

// Recover replaces the scheduler of a new engine with the one that open reads
// from a log. The policies are in force while the log is read.
func (e *Engine) Recover(policies []tube.Policy, open func(tube.Config, *bodies.Store) (*tube.Scheduler, error)) error {
	store := bodies.New()
	scheduler, err := open(tube.Config{Wake: e.endReserve, Notify: e.notify, Policies: policies}, store)
	if err == nil {
		e.setScheduler(scheduler, store)
	}
	return err
}

func (e *Engine) setScheduler(scheduler *tube.Scheduler, store *bodies.Store) {
	e.scheduler, e.bodies, e.backups = scheduler, store, nil
	e.history.staleRules = true
	scheduler.Observe(e.record, e.history.ByDefault.Events)
	scheduler.SetNotify(e.notify)
	scheduler.SetOverrun(e.noteOverrun)
	e.setLevel(e.level)
}

// Advance sets the clock, which never goes back, and fires at most budget of the
// timers that are due.
func (e *Engine) Advance(now tube.Time, budget int) { e.scheduler.Advance(now, budget) }

// SetRules puts a set's policies, pools and schedules in force. Its access rules are not
// the engine's concern: each session's permit comes as an input.
func (e *Engine) SetRules(set rules.Set, wallClock tube.Time) {
	e.scheduler.SetPolicies(set.Policies, set.Pools...)
	e.renewRetention()
	e.setSchedules(set.Schedules, wallClock)
}

// Count returns how many commands of a verb have been given, refused ones included.
func (e *Engine) Count(verb protocol.Verb) uint64 { return e.counts[verb] + e.tally.commands(verb) }

// ReplyMemory returns the bytes that unfinished replies take inside the engine.
func (e *Engine) ReplyMemory() int64 {
	e.remembered.trim(e.scheduler.Now())
	return int64(e.listed)*nameBytes + int64(e.searchBytes+e.remembered.bytes) + e.backupMemory()
}

// Queue returns a view of the scheduler. It is valid until a snapshot is installed.
func (e *Engine) Queue() Queue { return e.scheduler }

// Bodies returns the store of the jobs' bodies. Like Queue, it is valid until a snapshot is installed.
func (e *Engine) Bodies() *bodies.Store { return e.bodies }

// A Queue has those methods of a tube.Scheduler that change nothing that a client
// could see, and that may therefore be called from outside the engine.
type Queue interface {
	Now() tube.Time
	NextAlarm() tube.Time

	Stats() tube.Stats
	Times() (waits, works tube.Histogram)
	LastingStats(name string) (tube.TubeStats, bool)
	Known(name string, at tube.Time) bool
	OldestWait(name string) tube.Time
	KeepFinished(name string) tube.Time
	Policy(name string) *tube.Policy
	LastID() uint64
	Describe(id uint64) *tube.Job
	VisitTubes(from, limit int, visit func(name string, stats tube.TubeStats)) (next int)

	Memory() int64
	Overhead() int64
	RecordMemory() int64
}
