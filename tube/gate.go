package tube

// A Gate is what keeps a tube's ready jobs from workers, if anything.
type Gate uint8

// The gates.
const (
	Open Gate = iota
	Paused
	AtConcurrency
	AtRate
)

// String returns "none", "paused", "concurrency" or "rate".
func (g Gate) String() string { return [...]string{"none", "paused", "concurrency", "rate"}[g] }

func (t *tube) gate() Gate {
	switch {
	case t.resumeAt != 0:
		return Paused
	case t.policy.Concurrency > 0 && t.queues[Reserved].len >= t.policy.Concurrency:
		return AtConcurrency
	case t.policy.Rate > 0 && len(t.granted) >= t.policy.Rate:
		return AtRate
	}
	return Open
}

// meter forgets the reservations that no longer count against a tube's rate.
// The rest keep the tube in existence, or clients could reset it by leaving.
func (s *Scheduler) meter(t *tube) {
	p := t.policy
	for len(t.granted) > p.Rate || len(t.granted) > 0 && t.granted[0]+p.Period <= s.now {
		t.granted = t.granted[1:]
	}
	if len(t.granted) == 0 {
		t.granted = nil
	}
	s.rearm(t)
}

// meterDue is when meter will open the tube, or else forget the last reservation.
func (t *tube) meterDue() Time {
	switch n := len(t.granted); {
	case n == 0:
		return Never
	case n >= t.policy.Rate:
		return t.granted[0] + t.policy.Period
	default:
		return t.granted[n-1] + t.policy.Period
	}
}
