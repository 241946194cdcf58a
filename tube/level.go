package tube

import "math"

// The feature levels at which the scheduler's rules have changed.
const (
	// From secondLevel on, a worker's put may pass MaxJobs, Move keeps a dead
	// letter's origin, and MakeOffers has its effect.
	secondLevel = 2

	latestLevel = math.MaxInt
)

// SetLevel makes the scheduler follow the rules of a feature level, so that it
// stays equal to a copy that an earlier release runs. The first release is level
// 1. A new or restored scheduler follows the latest rules.
func (s *Scheduler) SetLevel(level int) { s.level = level }
