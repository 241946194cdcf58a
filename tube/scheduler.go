// Package tube is the scheduler of a work queue: jobs, tubes, clients and timers.
//
// It is a deterministic state machine. It reads no clock, does no I/O, starts no
// goroutine and takes no lock, and map order decides nothing. The caller gives it
// the time with Advance, and commands as method calls. Results are returned,
// except that a blocked reserve is answered through Config.Wake; changes that
// must survive a restart go to Config.Journal.
//
// No call's cost grows with the number of tubes, clients or jobs, beyond O(log n)
// and the client's own reservations and watch list. A reserve does not even walk
// a long watch list, unless that list has just changed. A call that works on many
// jobs is given a budget, and a later call continues the work.
package tube

import "beanpole/heap"

// DefaultTube always exists, and is where every client starts.
const DefaultTube = "default"

// Config connects a scheduler to its surroundings. Wake and Journal must not call
// the scheduler.
type Config struct {
	// Wake ends a reserve that was Waiting. The job is nil unless Granted.
	Wake func(c *Client, outcome Outcome, job *Job)
	// Journal is told of every change that must survive a restart. It may be nil.
	Journal Journal
	// Policies are in force from the start, as if given to SetPolicies.
	Policies []Policy
}

// A Scheduler holds all of a queue's state. It is not safe for concurrent use.
type Scheduler struct {
	wake    func(*Client, Outcome, *Job)
	journal Journal
	offers  bool

	now           Time
	nextID        uint64
	nextOrder     uint64
	nextWaitOrder uint64
	stats         Stats

	waitTimes, workTimes Histogram

	jobs   table
	bodies bodies
	view   Job // what callers are handed

	level     int
	policies  *policySet
	origins   map[uint64]string // of dead letters, by job id
	schedules map[string]Schedule

	keys        keyIndex
	lastSalt    uint64
	untidyTubes int // Tidy has yet to visit the tubes with lower numbers

	tubes         map[string]*tube
	created       tubeOrder
	tubesByNumber []*tube
	freeNumbers   []uint32

	watches, groupWatches int
	grouping              grouping

	clients          map[uint64]*Client
	reservations     reservationIndex
	freeReservations []*reservation

	tubeAlarms   heap.Heap[*tube]
	clientAlarms heap.Heap[*clientAlarm]

	unserved heap.Heap[*unservedTube] // empty between calls

	snapshot *Snapshot // the one being written, if any
}

// New returns an empty scheduler whose clock reads now.
func New(now Time, config Config) *Scheduler {
	s := empty(now)
	s.wake, s.journal = config.Wake, config.Journal
	s.tubeNamed(DefaultTube)
	s.SetPolicies(config.Policies)
	return s
}

func empty(now Time) *Scheduler {
	s := &Scheduler{
		level:        latestLevel,
		policies:     new(policySet),
		clients:      map[uint64]*Client{},
		now:          now,
		grouping:     defaultGrouping,
		nextID:       1,
		nextOrder:    1,
		jobs:         newTable(),
		bodies:       bodies{large: largeBodies{byID: map[uint64][]byte{}}},
		tubes:        map[string]*tube{},
		origins:      map[uint64]string{},
		schedules:    map[string]Schedule{},
		reservations: newReservationIndex(),
	}
	s.keys = newKeyIndex(&s.jobs)
	return s
}

// Now returns the scheduler's clock.
func (s *Scheduler) Now() Time { return s.now }

func (s *Scheduler) tubeOf(j *job) *tube { return s.tubesByNumber[j.tube] }

func (s *Scheduler) takeOrder() uint64 {
	s.nextOrder++
	return s.nextOrder - 1
}

// create stores a job that is in no queue yet.
func (s *Scheduler) create(id uint64, t *tube, body []byte) (ref, *job) {
	r := s.jobs.add(id)
	j := s.jobs.at(r)
	j.tube = t.number
	s.bodies.store(r, j, body)
	return r, j
}

// destroy removes a job, and also its tube if nothing else keeps that in
// existence. Refs to other jobs are invalid afterwards.
func (s *Scheduler) destroy(r ref) {
	j := s.jobs.at(r)
	t := s.tubeOf(j)
	s.leave(r)
	s.leaveTube(r)
	s.bodies.free(&s.jobs, j)
	s.view.Body = nil // it would keep a large body alive
	from := s.jobs.remove(r)
	if from != 0 {
		s.tubeOf(j).queues[j.state].moved(&s.jobs, from, r)
		s.bodies.setOwner(r, j)
		s.keys.moved(from, r)
	}
	if s.snapshot != nil {
		s.snapshot.removed(r, from)
	}
	s.maybeDrop(t)
}

// enter and leave are the two halves of every change of state. Between them
// the job is in no queue, and its key may change.
func (s *Scheduler) enter(r ref, state State, at Time) {
	j := s.jobs.at(r)
	t := s.tubeOf(j)
	j.state, j.at = state, at
	t.queues[state].insert(&s.jobs, r)
	s.count(t, j, +1)
	if t.policy().unique() {
		s.indexJob(t, r)
	}
	switch state {
	case Ready:
		s.maybeServe(t)
	case Reserved, Delayed:
		s.rearm(t)
	case Buried:
	}
}

func (s *Scheduler) leave(r ref) {
	s.copyForSnapshot(r)
	j := s.jobs.at(r)
	t := s.tubeOf(j)
	t.queues[j.state].remove(&s.jobs, r)
	s.count(t, j, -1)
	s.keys.remove(r)
	switch j.state {
	case Reserved:
		s.removeReservation(j.id)
		s.rearm(t)
		if t.policy().Concurrency > 0 {
			s.maybeServe(t)
		}
	case Delayed:
		s.rearm(t)
	case Ready, Buried:
	}
}

// enqueue makes a job ready, now or after a delay.
func (s *Scheduler) enqueue(r ref, delay Time) {
	if delay > 0 {
		s.enter(r, Delayed, s.now+delay)
	} else {
		s.enter(r, Ready, s.now)
	}
}

// describe fills the view with all of a job but its body.
func (s *Scheduler) describe(j *job) *Job {
	s.view = Job{
		ID: j.id, Tube: s.tubeOf(j).name, Origin: s.origins[j.id], Created: j.created, TTR: j.ttr,
		Status: j.status(), Size: j.size, Receipt: j.receipt,
	}
	return &s.view
}

// describeWithBody fills the view with all of a job. It returns nil if r is zero.
func (s *Scheduler) describeWithBody(r ref) *Job {
	if r == 0 {
		return nil
	}
	j := s.jobs.at(r)
	view := s.describe(j)
	view.Body, view.Shared = s.bodies.load(j), j.size > maxReused
	return view
}
