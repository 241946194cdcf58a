package tube

import (
	"math"
	"slices"
)

// The feature levels at which the scheduler's rules have changed.
const (
	// From secondLevel on, a worker's put may pass MaxJobs, Move keeps a dead
	// letter's origin, MakeOffers has its effect, and the paths of UniqueBy go on
	// into PHP-serialized values.
	secondLevel = 2
	// From thirdLevel on, the safer rules for keys, duplicates and expiry hold.
	thirdLevel = 3

	latestLevel = math.MaxInt
)

// SetLevel makes the scheduler follow the rules of a feature level, so that it
// stays equal to a copy that an earlier release runs. The first release is level
// 1. A new or restored scheduler follows the latest rules. Reading the keys
// that the level changes is left to Reindex.
func (s *Scheduler) SetLevel(level int) {
	changesKeys := func(p Policy) bool { return p.reach(level) != p.reach(s.level) }
	if slices.ContainsFunc(s.tubes.policies.all, changesKeys) {
		s.unvisitedTubes = len(s.tubes.byNumber)
	}
	s.level = level
}
