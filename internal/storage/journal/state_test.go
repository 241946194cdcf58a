package journal_test

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	"beanpole/tube"
)

// A state is all that a restart must bring back.
type state struct {
	jobs   []job // by id
	lastID uint64
	// notes holds what is not a job, such as pauses, by a name of its own.
	notes map[string]note
	// piecemeal tells that the step to this state took a record for each job
	// that it changed, so that a crash may leave any of those as it was.
	piecemeal bool
}

func (s state) hasDeadLetter() bool {
	return slices.ContainsFunc(s.jobs, func(j job) bool { return j.origin != "" })
}

type job struct {
	id       uint64
	tubeName string
	origin   string
	created  tube.Time
	ttr      uint32
	size     int
	checksum uint32
	tube.Status
}

type note struct {
	value string
	until tube.Time // when it lapses by itself
}

// observe reads a scheduler, and the bodies that are in memory.
func observe(s *rig, lastID uint64) state {
	seen := state{lastID: lastID, notes: map[string]note{}}
	seen.jobs = make([]job, 0, s.JobCount())
	for _, j := range s.Scan(0) {
		body, _ := s.store.Bytes(j.ID)
		seen.jobs = append(seen.jobs, job{j.ID, j.Tube, j.Origin, j.Created, j.TTR, int(j.Size), crc32.ChecksumIEEE(body), j.Status})
	}
	slices.SortFunc(seen.jobs, func(a, b job) int { return cmp.Compare(a.id, b.id) })
	s.VisitTubes(0, math.MaxInt32, func(name string, stats tube.TubeStats) {
		if stats.PauseLeft > 0 {
			seen.notes["pause "+name] = note{fmt.Sprint(stats.Pause), s.Now() + stats.PauseLeft}
		}
	})
	if last := s.Schedule(scheduleName); last.Last != 0 {
		seen.notes["schedule "+scheduleName] = note{fmt.Sprint(last.Last, last.Job, last.Version), tube.Never}
	}
	return seen
}

// sameJobs reports whether a restart at the given time makes got of these jobs.
func (s state) sameJobs(got, previous state, now tube.Time) bool {
	same := func(want, got job) bool {
		if want.State == tube.Reserved {
			want.Reserves--
		}
		// A job that a restart took back has been ready since the latest one.
		if want.State == tube.Reserved || want.State == tube.Ready && got.At == now {
			want.State, want.At = tube.Ready, now
		}
		if want.State == tube.Delayed && want.At <= now {
			want.State = tube.Ready
		}
		return want == got
	}
	return slices.EqualFunc(s.jobs, got.jobs, func(want, got job) bool {
		return same(want, got) || s.piecemeal && want.id == got.id &&
			slices.ContainsFunc(previous.jobs, func(old job) bool { return same(old, got) })
	})
}

func (s state) sameNotes(got state, now tube.Time) bool {
	want := maps.Clone(s.notes)
	maps.DeleteFunc(want, func(_ string, n note) bool { return n.until <= now })
	return maps.Equal(want, got.notes)
}

// lacksOnlyReservations reports whether a later state differs only by reservations of ready
// jobs, in tubes where these have no consequence.
func (s state) lacksOnlyReservations(later state, now tube.Time, policies []tube.Policy) bool {
	return s.lastID == later.lastID && s.sameNotes(later, now) && slices.EqualFunc(s.jobs, later.jobs, func(old, j job) bool {
		matters := slices.ContainsFunc(policies, func(p tube.Policy) bool {
			return p.Match == j.tubeName && (p.MaxAttempts > 0 || len(p.Backoff) > 0 || p.ExpireAfter > 0)
		})
		if old.State == tube.Delayed && old.At <= now && j.State != tube.Delayed {
			old.State, old.At = tube.Ready, j.At
		}
		switch {
		case j.State != tube.Reserved:
		case old.State == tube.Reserved:
			old.At = j.At // a touch has no record
		case old.State == tube.Ready && !matters:
			old.State, old.At, old.Reserves, old.Attempts = j.State, j.At, old.Reserves+1, old.Attempts+1
		}
		return old == j
	})
}

// checkOrder takes all ready and buried jobs as a worker would, and so uses
// the scheduler up.
func (s state) checkOrder(r *rig) error {
	jobs := slices.SortedFunc(slices.Values(s.jobs), func(a, b job) int {
		if a.State == tube.Ready && b.State == tube.Ready {
			return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Order, b.Order))
		}
		return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.At, b.At), cmp.Compare(a.Order, b.Order))
	})
	for _, want := range jobs {
		r.Use(r.client, want.tubeName)
		if got := r.First(r.client, want.State); got == nil || got.ID != want.id {
			return fmt.Errorf("the next %s job is %+v, want %d", want.State, got, want.id)
		}
		if !r.journal.Admission.Change() || !r.Delete(r.client, want.id) {
			return fmt.Errorf("job %d cannot be deleted: %s", want.id, &r.log)
		}
	}
	return nil
}
