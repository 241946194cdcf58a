package tube

import (
	"maps"
	"reflect"
	"slices"
)

// A Follower is told of the same changes as a Journal, and decides nothing. It must not call
// the scheduler.
type Follower interface {
	Store(job *Job, body []byte)
	Update(job *Job)
	Move(job *Job)
	Delete(id uint64)
	Pause(tube string, length uint32, until Time)
	PauseGroup(tube, group string, length uint32, until Time)
	Schedule(name string, state Schedule)
}

// Follow tells a follower of every change from now on, whether or not there is a journal.
func (s *Scheduler) Follow(f Follower) {
	all, ok := s.journal.(*followedJournal)
	if !ok {
		all = &followedJournal{journal: s.journal}
	}
	s.journal, all.followers = all, append(all.followers, f)
}

// Unfollow ends a Follow.
func (s *Scheduler) Unfollow(f Follower) {
	if all, ok := s.journal.(*followedJournal); ok {
		all.followers = slices.DeleteFunc(all.followers, func(other Follower) bool { return other == f })
		if len(all.followers) == 0 {
			s.journal = all.journal
		}
	}
}

// TellSchedules tells a follower of each schedule as it is now.
func (s *Scheduler) TellSchedules(f Follower) {
	for _, name := range slices.Sorted(maps.Keys(s.schedules)) {
		f.Schedule(name, s.schedules[name])
	}
}

// TellPauses tells a follower of the pauses of some tubes, which it goes through as ScanTubes does.
func (s *Scheduler) TellPauses(f Follower, from uint64, limit int) (next uint64) {
	return s.ScanTubes(from, limit, func(name string) {
		switch t, r := s.tubes.byName[name], s.tubes.records.byName[name]; {
		case t != nil && t.resumeAt != 0:
			f.Pause(name, t.stats.Pause, t.resumeAt)
		case r != nil && r.pause > 0:
			f.Pause(name, r.pause, r.until)
		}
	})
}

// TellGroupPauses returns a function that tells a follower of the next few pauses of groups, and
// reports whether there may be more. The scheduler may change between its calls. A pause that lasts
// throughout is told once.
func (s *Scheduler) TellGroupPauses(f Follower) func(limit int) (more bool) {
	pauses := reflect.ValueOf(s.groups.pauses.byName).MapRange() // a range loop that can be left and resumed
	return func(limit int) bool {
		for range limit {
			if !pauses.Next() {
				return false
			}
			p, _ := reflect.TypeAssert[*groupPause](pauses.Value())
			f.PauseGroup(p.Tube, p.Group, p.Length, p.Until)
		}
		return true
	}
}

// A followedJournal stands in for a scheduler's journal, which may be nil, while it has followers.
type followedJournal struct {
	journal   Journal
	followers []Follower
}

func (j *followedJournal) Store(job *Job, body []byte) Receipt {
	for _, f := range j.followers {
		f.Store(job, body)
	}
	if j.journal == nil {
		return job.Receipt
	}
	return j.journal.Store(job, body)
}

func (j *followedJournal) Update(job *Job) Receipt {
	for _, f := range j.followers {
		f.Update(job)
	}
	if j.journal == nil {
		return job.Receipt
	}
	return j.journal.Update(job)
}

func (j *followedJournal) Move(job *Job) Receipt {
	for _, f := range j.followers {
		f.Move(job)
	}
	if j.journal == nil {
		return job.Receipt
	}
	return j.journal.Move(job)
}

func (j *followedJournal) Delete(id uint64, stored Receipt) {
	for _, f := range j.followers {
		f.Delete(id)
	}
	if j.journal != nil {
		j.journal.Delete(id, stored)
	}
}

func (j *followedJournal) Pause(tube string, length uint32, until Time) {
	for _, f := range j.followers {
		f.Pause(tube, length, until)
	}
	if j.journal != nil {
		j.journal.Pause(tube, length, until)
	}
}

func (j *followedJournal) PauseGroup(tube, group string, length uint32, until Time) {
	for _, f := range j.followers {
		f.PauseGroup(tube, group, length, until)
	}
	if j.journal != nil {
		j.journal.PauseGroup(tube, group, length, until)
	}
}

func (j *followedJournal) Schedule(name string, state Schedule) {
	for _, f := range j.followers {
		f.Schedule(name, state)
	}
	if j.journal != nil {
		j.journal.Schedule(name, state)
	}
}

func (j *followedJournal) HasRoom(toGrow bool) bool {
	return j.journal == nil || j.journal.HasRoom(toGrow)
}
