package supervisor

import "time"

// stallAfter is well above the time that a worker takes to start, or sleeps between polls.
const stallAfter = 10 * time.Second

// A stall is a time in which jobs wait although there is a worker for each. Some worker then
// takes none: it hangs in a job that has been released or has timed out, or has lost its connection.
type stall struct {
	since time.Time // its start, or the end of its last period
	// periods counts how often it has lasted for stallAfter.
	periods int
}

// observe reports whether another period has ended.
func (s *stall) observe(now time.Time, stalled bool) (ended bool) {
	switch {
	case !stalled:
		*s = stall{}
	case s.since.IsZero():
		s.since = now
	case now.Sub(s.since) >= stallAfter:
		s.since, s.periods = now, s.periods+1
		return true
	}
	return false
}

// need returns how many workers all supervisors should have together. A stall keeps those
// that there are, and adds one in each period.
func (p *planner) need(now time.Time, r *reading) int {
	need, workers := r.servable+r.reserved, p.level
	for _, other := range r.others {
		workers += other.workers
	}
	if p.stall.observe(now, r.servable > 0 && need <= workers && p.crashes == 0) {
		for _, w := range p.workers {
			w.suspect = true
		}
		return workers + 1
	}
	if p.stall.periods > 0 {
		return workers
	}
	return need
}
