package tube_test

import (
	"cmp"
	"slices"

	"pgregory.net/rapid"

	"beanpole/tube"
)

var groupNames = rapid.SampledFrom([]string{"1", "2", "-", "1, 2"})

var namedGroups = rapid.Custom(func(t *rapid.T) (named tube.NamedGroups) {
	for _, name := range []string{"-", "1", "2"} {
		own := tube.GroupLimits{Concurrency: limits.Draw(t, "concurrency"), Rate: limits.Draw(t, "rate"), MaxJobs: limits.Draw(t, "max jobs")}
		if own.Rate > 0 {
			own.Period = ticks.Draw(t, "period")
		}
		if rapid.Bool().Draw(t, "named") {
			named = append(named, tube.NamedGroup{Name: name, GroupLimits: own})
		}
	}
	return named
})

func (m *model) namedGroups(name string) tube.NamedGroups {
	if p := m.policy(name); len(p.GroupBy) > 0 {
		return p.NamedGroups
	}
	return nil
}

func (m *model) ownLimits(name, group string) tube.GroupLimits {
	for _, g := range m.namedGroups(name) {
		if g.Name == group {
			return g.GroupLimits
		}
	}
	return tube.GroupLimits{}
}

func (m *model) groupLimits(name, group string) tube.GroupLimits {
	p, own := m.policy(name), m.ownLimits(name, group)
	return tube.GroupLimits{
		Concurrency: cmp.Or(own.Concurrency, p.GroupConcurrency), Rate: cmp.Or(own.Rate, p.GroupRate), MaxJobs: cmp.Or(own.MaxJobs, p.GroupMaxJobs),
	}
}

// ownRateTimers end the reservations that count against the rates of named groups.
func (m *model) ownRateTimers(t *modelTube) (timers []timer) {
	for _, r := range t.ownReserves {
		timers = append(timers, timer{r.at + m.ownLimits(t.name, r.group).Period, func() { t.ownReserves = withoutOne(t.ownReserves, r) }})
	}
	return timers
}

type modelGroupPause struct {
	tube, group string
	length      uint32
	until       tube.Time
}

// groupPause returns the zero value for none.
func (m *model) groupPause(name, group string) modelGroupPause {
	for _, p := range m.groupPauses {
		if p.tube == name && p.group == group {
			return p
		}
	}
	return modelGroupPause{}
}

func (m *model) pauseGroup(name, group string, length uint32) {
	if m.groupPauses = without(m.groupPauses, m.groupPause(name, group)); length > 0 {
		m.groupPauses = append(m.groupPauses, modelGroupPause{name, group, length, m.after(length)})
	}
}

func (m *model) groupPauseTimers() (timers []timer) {
	for _, p := range m.groupPauses {
		timers = append(timers, timer{p.until, func() { m.pauseGroup(p.tube, p.group, 0) }})
	}
	return timers
}

// listedGroups returns the groups that have jobs or a pause, sorted.
func (m *model) listedGroups(name string) []string {
	names := without(m.groupNames(name), "")
	for _, p := range filter(m.groupPauses, func(p modelGroupPause) bool { return p.tube == name }) {
		names = append(names, p.group)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (m *model) groupStats(name, group string) tube.GroupStats {
	members, pause := m.members(name, group), m.groupPause(name, group)
	stats := tube.GroupStats{
		Name: group, Jobs: counts(members).ByState, Oldest: m.oldest(members), Gate: tube.Paused,
		Pause: pause.length, PauseLeft: max(0, pause.until-m.now),
	}
	if len(members) > 0 {
		stats.Gate = m.groupGate(name, group, 0)
	}
	return stats
}

func (m *model) revoke(j *modelJob) bool {
	if j == nil || j.holder == nil {
		return false
	}
	if !m.takeBack(j) {
		j.Reserves, j.Attempts = j.Reserves-1, j.Attempts-1
		m.enqueue(j, 0)
	}
	return true
}

func (p *pair) addOperatorActions(actions map[string]func(*rapid.T)) {
	m := p.model
	actions["pause group"] = func(t *rapid.T) {
		name, group, length := tubeNames.Draw(t, "tube"), groupNames.Draw(t, "group"), delays.Draw(t, "length")
		p.scheduler.PauseGroup(name, group, length)
		m.pauseGroup(name, group, length)
	}
	actions["revoke"] = func(t *rapid.T) {
		_, holder := p.drawClient(t, m.clients)
		id := p.drawID(t, holder)
		equal(t, "revoked", p.scheduler.Revoke(id), m.revoke(m.job(id)))
	}
	actions["dismiss"] = func(t *rapid.T) {
		c, mc := p.drawClient(t, m.clients)
		p.scheduler.Dismiss(c)
		p.scheduler.Disconnect(c)
		m.setSuspended(mc, true)
		for _, j := range m.heldBy(mc) {
			m.revoke(j)
		}
		m.settle()
		m.disconnect(mc)
		p.connect()
	}
}
