package engine

import (
	"errors"
	"slices"

	"beanpole/internal/payload/filter"
	"beanpole/protocol"
	"beanpole/tube"
)

// A count may remember its jobs under a name, so that a change takes those and no others.
// Only the client's node has them. Its verdicts tell the other nodes, as they do of bodies.

const (
	rememberFor        = 15 * 60 * tube.Second
	maxRemembered      = 256
	maxRememberedBytes = 64 << 20
	// idWordBytes is about what an entry of an idSet takes.
	idWordBytes = 32
)

// An idSet has a bit for each id, in words of 64.
type idSet map[uint64]uint64

func (set idSet) has(id uint64) bool { return set[id/64]&(1<<(id%64)) != 0 }
func (set idSet) add(id uint64)      { set[id/64] |= 1 << (id % 64) }
func (set idSet) bytes() int         { return len(set) * idWordBytes }

type rememberedCount struct {
	name string
	jobs idSet
	used tube.Time
}

// rememberedCounts are no part of the shared state.
type rememberedCounts struct {
	counts []rememberedCount // the least recently used first
	bytes  int
}

func (r *rememberedCounts) add(name string, jobs idSet, now tube.Time) {
	r.remove(name)
	r.counts, r.bytes = append(r.counts, rememberedCount{name, jobs, now}), r.bytes+jobs.bytes()
	r.trim(now)
}

// use returns nil if the count is forgotten.
func (r *rememberedCounts) use(name string, now tube.Time) idSet {
	r.trim(now)
	jobs := r.remove(name)
	if jobs != nil {
		r.add(name, jobs, now)
	}
	return jobs
}

func (r *rememberedCounts) remove(name string) idSet {
	i := slices.IndexFunc(r.counts, func(c rememberedCount) bool { return c.name == name })
	if i < 0 {
		return nil
	}
	jobs := r.counts[i].jobs
	r.counts, r.bytes = slices.Delete(r.counts, i, i+1), r.bytes-jobs.bytes()
	return jobs
}

func (r *rememberedCounts) trim(now tube.Time) {
	for len(r.counts) > 0 && (now-r.counts[0].used > rememberFor || len(r.counts) > maxRemembered || r.bytes > maxRememberedBytes) {
		r.remove(r.counts[0].name)
	}
}

// checkCountNames refuses the name of a count where it would have no effect.
func checkCountNames(f *filter.Filter, verb protocol.Verb) error {
	changes := []protocol.Verb{protocol.FlushMatching, protocol.KickMatching, protocol.MoveMatching, protocol.ReturnMatching}
	switch {
	case f.Value(filter.Remember) != "" && verb != protocol.CountJobs:
		return errors.New("remember: only count-jobs takes it")
	case f.Value(filter.Counted) != "" && !slices.Contains(changes, verb):
		return errors.New("counted: only a change to many jobs takes it")
	}
	return nil
}
