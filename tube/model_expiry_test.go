package tube_test

import (
	"cmp"
	"slices"

	"beanpole/tube"
)

// asksForExpiry is false for a tube that jobs are sent to, unless its policy names it.
func (m *model) asksForExpiry(name string) bool {
	sendsThere := func(p tube.Policy) bool { return p.DeadLetter == name || p.ExpireTo == name }
	return m.policy(name).ExpireAfter > 0 && (m.policy(name).Match == name || !slices.ContainsFunc(m.policies, sendsThere))
}

// expires is false for a tube to which its expired jobs would come back.
func (m *model) expires(name string) bool {
	var path []string
	for at := name; at != "" && m.asksForExpiry(at) && !slices.Contains(path, at); {
		if path, at = append(path, at), m.policy(at).ExpireTo; at == name {
			return false
		}
	}
	return len(path) > 0
}

func (j *modelJob) ages() bool { return j.State == tube.Ready || j.State == tube.Buried }

// stopAging adds the time in a job's present state to how long it has waited.
func (m *model) stopAging(j *modelJob) {
	if j.ages() && m.expires(j.Tube) {
		j.waited += max(0, m.now-j.agesSince)
	}
}

func (m *model) renewWait(j *modelJob) {
	if m.expires(j.Tube) && (j.Origin == "" || m.policy(j.Tube).Match == j.Tube) {
		j.waited, j.agesSince = 0, max(m.now, j.agesSince)
	}
}

func (m *model) setState(j *modelJob, state tube.State, at tube.Time) {
	m.stopAging(j)
	j.endReservation()
	j.State, j.At, j.agesSince = state, at, at
}

func (m *model) expiryTimer(t *modelTube) timer {
	jobs := filter(m.jobsIn(t.name), func(j *modelJob) bool { return j.ages() && (j.Origin == "" || m.policy(t.name).Match == t.name) })
	if len(jobs) == 0 || !m.expires(t.name) {
		return timer{at: tube.Never}
	}
	p := m.policy(t.name)
	due := func(j *modelJob) tube.Time { return j.agesSince + p.ExpireAfter - j.waited }
	j := slices.MinFunc(jobs, func(a, b *modelJob) int { return cmp.Compare(due(a), due(b)) })
	// After each expiry, the other timers that are due go first.
	return timer{max(due(j), t.lastExpiry), func() {
		t.lastExpiry = m.now
		t.Expired++
		m.totals.Expired++
		if p.ExpireTo == "" {
			m.remove(j)
			return
		}
		origin := j.Origin
		if origin == "" || origin == p.ExpireTo {
			origin = j.Tube
		}
		m.sendToBack(j)
		m.relocate(j, p.ExpireTo, origin, tube.Ready, m.now)
	}}
}
