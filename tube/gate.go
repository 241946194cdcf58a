package tube

// A Gate is what keeps the ready jobs of a tube or a group from workers, if anything.
type Gate uint8

// The gates.
const (
	Open Gate = iota
	Paused
	AtConcurrency
	AtRate
	InOrder       // an earlier job of an ordered group is reserved or delayed
	AtGroupLimits // each group that has a ready job is held back
	Regrouping    // the jobs are being sorted into groups, after a change of policy
	Expiring      // jobs whose time is up have yet to be taken out
)

// String returns "none", "paused", "concurrency", "rate", "order", "groups",
// "regrouping" or "expiring".
func (g Gate) String() string {
	return [...]string{"none", "paused", "concurrency", "rate", "order", "groups", "regrouping", "expiring"}[g]
}

// regrouping reports whether some of the tube's jobs may not be in their groups yet.
func (t *tube) regrouping() bool {
	return t.rescan.regroups() || t.groups.enabled() && t.groups.linked < t.stats.Jobs.Total()
}

// awaitsGroups reports whether a job without its group holds back the others too, since
// one of them could pass it in an ordered group, or run beside it past a limit.
func (t *tube) awaitsGroups() bool {
	gs := t.groups
	return t.rescan.regroups() || t.regrouping() &&
		(gs.rule.Ordered || (gs.rule.Concurrency > 0 || len(gs.rule.named) > 0) && gs.linkedReserved < t.queues[Reserved].len)
}

// Regrouping reports whether some of a tube's jobs may not be in their groups yet.
func (s *Scheduler) Regrouping(name string) bool {
	t := s.tubes.byName[name]
	return t != nil && t.regrouping()
}

// gate returns what holds back the whole tube, whatever the state of its groups.
func (t *tube) gate(now Time) Gate {
	switch {
	case t.resumeAt != 0:
		return Paused
	case t.policy().Concurrency > 0 && t.queues[Reserved].len >= t.policy().Concurrency:
		return AtConcurrency
	case t.policy().Rate > 0 && len(t.recentReserves) >= t.policy().Rate:
		return AtRate
	case t.awaitsGroups():
		return Regrouping
	case t.expiry.alarm() <= now, t.rescan != nil && t.expiry.enabled(): // the rescan may yet find overdue jobs
		return Expiring
	}
	return Open
}

// expireRate forgets the reservations that no longer count against a tube's rate.
// A tube is not removed while some still count, or clients could reset the rate
// by disconnecting.
func (ts *tubeSet) expireRate(t *tube) {
	ts.copyForSnapshot(t)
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
