package tube

import (
	"maps"
	"slices"
)

// A Schedule is what the scheduler remembers of a recurring put. The caller
// decides when a run is due, so the times here need not be on the scheduler's
// clock.
type Schedule struct {
	Last    Time   // of the last run, or of when the schedule was added or changed
	Job     uint64 // the id of the last job that it put
	Version uint32 // as given to SetSchedules

	Puts, Skips uint64 // since the process started
}

// A Run is one occasion of a schedule.
type Run struct {
	Schedule string
	At       Time
	Tube     string
	Job      NewJob
}

// SetSchedules sets which schedules exist, given each one's version by its name.
// A schedule that is new, or whose version has changed, counts as having last run
// now, so it makes up for no earlier run.
func (s *Scheduler) SetSchedules(versions map[string]uint32, now Time) {
	for _, name := range slices.Sorted(maps.Keys(s.schedules)) {
		if _, kept := versions[name]; !kept {
			s.setSchedule(name, Schedule{})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if state, known := s.schedules[name]; !known || state.Version != versions[name] {
			state.Last, state.Version = max(state.Last, now), versions[name]
			s.setSchedule(name, state)
		}
	}
}

// Schedule returns the state of a schedule: zero if there is none of this name.
func (s *Scheduler) Schedule(name string) Schedule { return s.schedules[name] }

// Fire puts a schedule's job, unless the run is no later than the last. It
// skips the run if the tube's policy would turn the job away, or if the previous
// job is still ready, delayed or reserved there.
func (s *Scheduler) Fire(run *Run) {
	state, known := s.schedules[run.Schedule]
	if !known || run.At <= state.Last {
		return
	}
	state.Last = run.At
	t := s.tubes.tubeNamed(run.Tube)
	r := s.jobs.find(state.Job)
	unfinished := r != 0 && s.jobs.at(r).tube == t.number && s.jobs.at(r).state != Buried
	duplicate := s.store.duplicate(t, &run.Job, nil)
	if unfinished || duplicate != 0 || t.full(len(run.Job.Body)) || t.groups.full(run.Job.Keys.Group) != nil {
		state.Skips++
		if s.setSchedule(run.Schedule, state); !s.legacy.keepsSkippedTubes {
			s.tubes.maybeDrop(t)
		}
		return
	}
	// In this order, a crash between the two records cannot repeat the run.
	state.Job, state.Puts = s.store.nextID, state.Puts+1
	s.setSchedule(run.Schedule, state)
	s.lifecycle.put(t, &run.Job)
	s.lifecycle.serve()
}

func (s *Scheduler) setSchedule(name string, state Schedule) {
	if s.schedules[name] = state; state.Last == 0 {
		delete(s.schedules, name)
	}
	if s.journal != nil {
		s.journal.Schedule(name, state)
	}
}
