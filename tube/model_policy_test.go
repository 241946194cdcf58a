package tube_test

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"beanpole/tube"
)

// policy returns the zero value if none matches. The only patterns are * and names.
func (m *model) policy(name string) tube.Policy {
	for _, p := range m.policies {
		if p.Match == name || p.Match == "*" {
			return p
		}
	}
	return tube.Policy{}
}

func (m *model) setPolicies(policies []tube.Policy) {
	old := *m
	m.policies = policies
	for _, t := range m.tubes {
		m.expireRate(t)
		if m.grouping(t.name) != old.grouping(t.name) {
			m.regroup(t.name)
		}
	}
	for _, p := range policies {
		if p.Match != "*" {
			m.create(p.Match)
		}
	}
}

func (m *model) jobsIn(name string) []*modelJob {
	return filter(m.jobs, func(j *modelJob) bool { return j.Tube == name })
}

func (m *model) gate(name string) tube.Gate {
	switch t, p := m.tube(name), m.policy(name); {
	case t.pause > 0:
		return tube.Paused
	case p.Concurrency > 0 && len(m.queue(name, tube.Reserved)) >= p.Concurrency:
		return tube.AtConcurrency
	case p.Rate > 0 && len(t.recentReserves) >= p.Rate:
		return tube.AtRate
	case m.regrouping(name) && (p.Ordered || (p.GroupConcurrency > 0 || len(m.namedGroups(name)) > 0) && slices.ContainsFunc(m.queue(name, tube.Reserved), m.lacksGroup)):
		return tube.Regrouping
	case m.expiryTimer(t).at <= m.now:
		return tube.Expiring
	}
	return m.groupsGate(name)
}

// expireRate keeps the reservations that may yet count against a rate.
func (m *model) expireRate(t *modelTube) {
	p := m.policy(t.name)
	t.recentReserves = filter(t.recentReserves[max(0, len(t.recentReserves)-p.Rate):], func(at tube.Time) bool { return at+p.Period > m.now })
}

// meterTimer rings when a tube opens, or else when its last reservation lapses.
func (m *model) meterTimer(t *modelTube) timer {
	p, at := m.policy(t.name), slices.Max(t.recentReserves)
	if len(t.recentReserves) == p.Rate {
		at = slices.Min(t.recentReserves)
	}
	return timer{at + p.Period, func() { m.expireRate(t) }}
}

func (m *model) full(name, body string) bool {
	limit := m.policy(name).MaxJobs
	return limit > 0 && len(m.jobsIn(name)) >= limit || m.exceedsBytes(name, body)
}

func (m *model) exceedsBytes(name, body string) bool {
	bytes := len(body)
	for _, j := range m.jobsIn(name) {
		bytes += len(j.Body)
	}
	limit := m.policy(name).MaxBytes
	return limit > 0 && int64(bytes) > limit
}

// admitRetry lets a client put to a full tube or group once for each job that it holds
// in the tube. Such puts add no more jobs to either than it has reserved.
func (m *model) admitRetry(c *modelClient, body string) bool {
	t, p, group := m.tube(c.used), m.policy(c.used), m.groupFor(c.used, body)
	held := len(filter(m.heldBy(c), func(j *modelJob) bool { return j.Tube == c.used }))
	if held == 0 {
		return m.admitFromAnotherTube(c, body)
	}
	if held <= c.retries {
		return false
	}
	members := m.members(c.used, group)
	groupOverdraft := min(t.overdrafts[group], len(members)-m.groupLimits(c.used, group).MaxJobs)
	if m.groupFull(c.used, body) && groupOverdraft >= len(inState(members, tube.Reserved)) {
		return false
	}
	if m.full(c.used, body) {
		if !m.exceedsBytes(c.used, "") { // only the jobs beyond MaxJobs are still past a limit
			t.overdraft = min(t.overdraft, max(0, len(m.jobsIn(c.used))-cmp.Or(p.MaxJobs, math.MaxInt)))
		}
		if t.overdraft >= len(m.queue(c.used, tube.Reserved)) {
			return false
		}
		t.overdraft++
	}
	if m.groupFull(c.used, body) {
		t.overdrafts[group] = groupOverdraft + 1
	}
	c.retries++
	return true
}

var keyField = regexp.MustCompile(`"key":\d`)

// duplicates returns the job, if any, that a put of this body is merged into.
func (m *model) duplicates(name, body string) []*modelJob {
	p, key := m.policy(name), keyField.FindString(body)
	twins := filter(m.jobsIn(name), func(j *modelJob) bool {
		if j.State != tube.Ready && j.State != tube.Delayed || m.lacksFingerprint(j) {
			return false
		}
		if p.UniqueBy != "" {
			return key != "" && strings.Contains(j.Body, key)
		}
		return p.Unique && j.Body == body
	})
	twins = filter(twins, func(j *modelJob) bool { return j.Attempts == 0 || p.MaxAttempts == 0 })
	slices.SortFunc(twins, func(a, b *modelJob) int {
		return cmp.Or(cmp.Compare(min(a.Attempts, 1), min(b.Attempts, 1)), cmp.Compare(min(a.Reserves, 1), min(b.Reserves, 1)), cmp.Compare(b.ID, a.ID))
	})
	return twins[:min(1, len(twins))]
}

func (m *model) sendToBack(j *modelJob) {
	m.orders++
	j.order = m.orders
}

// requeue ends a reservation that was neither deleted nor buried.
func (m *model) requeue(j *modelJob, delay tube.Time) {
	p := m.policy(j.Tube)
	switch {
	case p.MaxAttempts == 0 || j.Attempts < p.MaxAttempts:
		for i, least := range p.Backoff {
			if attempt := i + 1; attempt == int(j.Attempts) || attempt == len(p.Backoff) && attempt < int(j.Attempts) {
				delay = max(delay, least)
			}
		}
		m.enqueue(j, delay)
	case p.DeadLetter == "" || p.DeadLetter == j.Tube || j.Origin != "" && m.policy(j.Origin).DeadLetter == j.Tube:
		m.setAside(j)
	default:
		m.tube(j.Tube).DeadLetters++
		m.totals.DeadLetters++
		m.sendToBack(j)
		m.relocate(j, p.DeadLetter, j.Tube, tube.Ready, m.now)
	}
}

// relocate takes a job to another tube, where it has not yet waited.
func (m *model) relocate(j *modelJob, to, origin string, state tube.State, at tube.Time) {
	m.create(to)
	group := m.knownGroup(to)
	if m.groupRule(to) != "" && m.groupRule(to) == m.groupRule(j.Tube) {
		group = j.Group
	}
	if j.uniqueRule != m.uniqueRule(to) {
		j.uniqueRule = ""
	}
	m.leaveTube(j)
	m.setState(j, state, at)
	j.Tube, j.Origin, j.Attempts, j.waited = to, origin, 0, 0
	if m.setGroup(j, group); m.expires(to) {
		j.agesSince = max(at, m.now)
	}
	m.dropUnused()
}

func (m *model) returnToOrigin(id uint64) bool {
	j := m.job(id)
	if j == nil || j.holder != nil || j.Origin == "" {
		return false
	}
	m.relocate(j, j.Origin, "", tube.Ready, m.now)
	return true
}

func (m *model) run(run *tube.Run) {
	if run.At <= m.schedule.Last {
		return
	}
	m.schedule.Last = run.At
	previous := m.job(m.schedule.Job)
	if previous != nil && previous.Tube == run.Tube && previous.State != tube.Buried ||
		len(m.duplicates(run.Tube, string(run.Job.Body))) > 0 || m.full(run.Tube, string(run.Job.Body)) || m.groupFull(run.Tube, string(run.Job.Body)) {
		m.schedule.Skips++
		return
	}
	m.create(run.Tube)
	m.schedule.Job = m.add(run.Tube, run.Job.Priority, 0, run.Job.TTR, string(run.Job.Body))
	m.schedule.Puts++
}

// restart takes back every reserved job, and does not count that reservation.
func (m *model) restart() {
	m.clients, m.waiters = nil, nil
	for _, t := range m.tubes {
		t.recentReserves, t.groupReserves, t.ownReserves, t.lastExpiry = nil, nil, nil, 0
	}
	for _, j := range m.jobs {
		if j.holder != nil {
			j.Reserves--
			m.requeue(j, 0)
		}
	}
}
