package tube

import "cmp"

// The groupIndex keeps each job of a grouped tube in its group, and each group in its
// place among the tube's turns. It changes no job's state.
type groupIndex struct {
	*common
	tubes  *tubeSet
	store  *jobStore
	pauses groupPauses
	bytes  int64 // of all groups and their recent reservations
}

// assign makes a job, which is in no group's queue, a member of the named group, or
// of none if the name is empty.
func (gi *groupIndex) assign(t *tube, r ref, name string) {
	if old := gi.jobs.groupOf(r); old != nil {
		if old.name == name {
			return
		}
		gi.jobs.setGroup(r, nil)
		old.size--
		gi.setOverdraft(t, old, max(0, old.overdraft-1))
		gi.rank(t, old)
		gi.bytes -= t.groups.maybeDrop(old)
	}
	if name == "" {
		return
	}
	g := gi.named(t, name)
	if g.size++; g.size == 1 {
		gi.sendToBack(t, g)
	}
	gi.jobs.setGroup(r, g)
}

func (gi *groupIndex) named(t *tube, name string) *keyedGroup {
	g, added := t.groups.named(name)
	if gi.bytes += added; added > 0 {
		g.paused = gi.pauses.find(t.name, name) != nil
	}
	return g
}

// enter follows a job's entering a state. A job that may have been grouped by an earlier
// rule loses its group.
func (gi *groupIndex) enter(t *tube, r ref) {
	if gi.jobs.groupOf(r) == nil || t.rescan.readsKeys() {
		gi.assign(t, r, gi.knownGroup(t, r))
	}
	gi.link(t, r)
}

// knownGroup returns the group of a job without keys, or "" if that takes its body.
func (gi *groupIndex) knownGroup(t *tube, r ref) string {
	switch {
	case !t.groups.enabled():
		return ""
	case len(t.groups.rule.By) == 0:
		return NoGroup
	case gi.legacy.readGroup != nil:
		return gi.legacy.readGroup(gi.jobs.at(r).id, &t.keys.rules.Group)
	}
	return ""
}

func (gi *groupIndex) link(t *tube, r ref) {
	g, j := gi.jobs.groupOf(r), gi.jobs.at(r)
	if g == nil {
		return
	}
	g.counts[j.state]++
	t.groups.countLinked(j.state, +1)
	switch q := g.queueOf(j.state); {
	case q == nil:
	case j.state == Delayed || t.groups.rule.Ordered:
		q.link(&gi.jobs, r, key{order: j.id})
	default:
		q.link(&gi.jobs, r, j.key())
	}
	gi.refresh(t, g)
	gi.rank(t, g)
}

func (gs *groupSet) countLinked(state State, delta int) {
	if gs.linked += delta; state == Reserved {
		gs.linkedReserved += delta
	}
}

// leave follows a job's leaving a state. The job stays a member of its group.
func (gi *groupIndex) leave(t *tube, r ref) {
	g, state := gi.jobs.groupOf(r), gi.jobs.at(r).state
	if g == nil {
		return
	}
	g.counts[state]--
	t.groups.countLinked(state, -1)
	if q := g.queueOf(state); q != nil {
		q.unlink(&gi.jobs, r)
	}
	gi.refresh(t, g)
}

// moved follows a job's move to another place in the table.
func (gi *groupIndex) moved(from, to ref) {
	g := gi.jobs.groupOf(from)
	if g == nil {
		return
	}
	gi.jobs.setGroup(from, nil)
	gi.jobs.setGroup(to, g)
	if q := g.queueOf(gi.jobs.at(to).state); q != nil {
		q.moved(&gi.jobs, from, to)
	}
}

// refresh must follow any change to what a group would give next, or to its turn.
func (gi *groupIndex) refresh(t *tube, g *keyedGroup) {
	if g.readyJobs.len == 0 {
		t.turns.Remove(&g.group)
		t.countServable(g)
		return
	}
	g.closed, g.priority = t.groups.rule.gate(&gi.jobs, g) != Open, gi.jobs.at(g.readyJobs.first()).priority
	t.countServable(g)
	t.turns.Set(&g.group)
	t.turns.Min() // puts it in order now, so that no later reserve has a million to order
}

func (gi *groupIndex) rank(t *tube, g *keyedGroup) {
	ranks, backlog := &t.groups.byBacklog, g.counts[Ready]+g.counts[Delayed]
	switch {
	case g.size == 0:
		ranks.Remove((*rankedGroup)(g))
	case backlog != g.backlog || g.rankPosition == 0:
		g.backlog = backlog
		ranks.Set((*rankedGroup)(g))
		ranks.Min()
	}
}

// sendToBack must be followed by refresh if the group has ready jobs.
func (gi *groupIndex) sendToBack(t *tube, g *keyedGroup) {
	gi.store.snapshot.keepGroup(t, g)
	t.groups.lastTurn++
	g.turn = t.groups.lastTurn
}

func (gi *groupIndex) setOverdraft(t *tube, g *keyedGroup, overdraft int) {
	if overdraft != g.overdraft {
		gi.store.snapshot.keepGroup(t, g)
		g.overdraft = overdraft
	}
}

// takeTurn counts a reservation against a job's group.
func (gi *groupIndex) takeTurn(t *tube, r ref) {
	g := gi.jobs.groupOf(r)
	if g == nil {
		return
	}
	switch gi.sendToBack(t, g); {
	case t.groups.rule.named.own(g.name).Rate > 0:
		gi.setMetered(t, g, append(g.metered(), gi.now))
	case t.groups.rule.Rate > 0:
		t.groups.recentReserves.add(groupReserve{gi.now, g.name})
		gi.countReserve(t, g.name)
	}
	gi.refresh(t, g)
}

func (gi *groupIndex) countReserve(t *tube, group string) {
	gi.named(t, group).recent++
	gi.bytes += groupReserveBytes
}

// expireRate forgets the oldest reservation that counts against a group's rate.
func (gi *groupIndex) expireRate(t *tube) {
	gs := t.groups
	var g *keyedGroup
	if m, ok := gs.meters.Min(); ok && m.due == gs.rateExpiry() {
		g = m.group
		gi.setMetered(t, g, m.times[1:])
	} else {
		g = gs.byName[gs.recentReserves.takeOldest().Group]
		g.recent--
		gi.bytes -= groupReserveBytes
	}
	gi.refresh(t, g)
	gi.bytes -= gs.maybeDrop(g)
	gi.tubes.rearm(t)
}

// full returns the group that a new job would join, if that is at its limit of jobs.
// It allows for nil.
func (gs *groupSet) full(name string) *keyedGroup {
	if !gs.enabled() {
		return nil
	}
	name = cmp.Or(name, NoGroup)
	if limit := gs.rule.limits(name).MaxJobs; limit > 0 {
		if g := gs.byName[name]; g != nil && g.size >= limit {
			return g
		}
	}
	return nil
}
