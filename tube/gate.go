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
	case t.policy().Concurrency > 0 && t.queues[Reserved].len >= t.policy().Concurrency:
		return AtConcurrency
	case t.policy().Rate > 0 && len(t.recentReserves) >= t.policy().Rate:
		return AtRate
	}
	return Open
}

// expireRate forgets the reservations that no longer count against a tube's rate.
// A tube is not removed while some still count, or clients could reset the rate
// by disconnecting.
func (ts *tubeSet) expireRate(t *tube) {
	p := t.policy()
	for len(t.recentReserves) > p.Rate || len(t.recentReserves) > 0 && t.recentReserves[0]+p.Period <= ts.now {
		t.recentReserves = t.recentReserves[1:]
	}
	if len(t.recentReserves) == 0 {
		t.recentReserves = nil
	}
	ts.rearm(t)
}

// rateExpiry returns when expireRate must next run: when a tube at its rate may
// hand out a job again, or otherwise when its last reservation stops counting.
func (t *tube) rateExpiry() Time {
	switch n := len(t.recentReserves); {
	case n == 0:
		return Never
	case n >= t.policy().Rate:
		return t.recentReserves[0] + t.policy().Period
	default:
		return t.recentReserves[n-1] + t.policy().Period
	}
}
