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

// keyLevel returns the last level, up to the given one, that has changed how keys are read.
func keyLevel(level int) int { return min(level, thirdLevel) }

// SetLevel makes the scheduler follow the rules of a feature level, so that it
// stays equal to a copy that an earlier release runs. The first release is level
// 1. A new or restored scheduler follows the latest rules.
//
// It wakes no client. Reading the unique keys that the level changes is left to
// Reindex, and the new rules for groups and expiry to the timers.
func (s *Scheduler) SetLevel(level int) {
	policies := s.tubes.policies.all
	if keyLevel(level) != keyLevel(s.level) && slices.ContainsFunc(policies, func(p Policy) bool { return p.unique() }) {
		s.unvisitedTubes = len(s.tubes.byNumber)
	}
	if s.level < thirdLevel && level >= thirdLevel && slices.ContainsFunc(policies, hasReviewedRules) {
		s.tubes.unreviewed, s.tubes.reviewDue = s.tubes.created.end[before], s.now
	}
	s.level = level
}
