package tube

// A tube's servable jobs are those that workers could reserve now, one after another, if none
// were finished meanwhile. The server's own brief work, the gates Regrouping and Expiring, is
// no reason for fewer workers, so it is left aside. A job counts once it is in its group.

func (t *tube) servable() int {
	if t.resumeAt != 0 {
		return 0
	}
	n, p := t.stats.Jobs.ByState[Ready], t.policy()
	if t.groups.enabled() {
		n = t.groups.servable
	}
	if p.Concurrency > 0 {
		n = min(n, p.Concurrency-t.stats.Jobs.ByState[Reserved])
	}
	if p.Rate > 0 {
		n = min(n, p.Rate-len(t.recentReserves))
	}
	return max(0, n)
}

// countServable must follow any change to a group's ready jobs, or to whether it is closed.
func (t *tube) countServable(g *keyedGroup) {
	n := 0
	if g.readyJobs.len > 0 && !g.closed {
		n = min(g.readyJobs.len, t.groups.rule.quota(g))
	}
	t.groups.servable += n - g.servable
	g.servable = n
	t.tellPoolsServable()
}

// tellPoolsServable must follow any change to what servable reads.
func (t *tube) tellPoolsServable() {
	for _, m := range t.memberships {
		n := t.servable()
		m.pool.servable += n - m.servable
		m.servable = n
	}
}
