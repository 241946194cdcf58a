package tube_test

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"beanpole/tube"
)

// modelGroups is what a tube remembers of its groups, beside their jobs.
type modelGroups struct {
	turns         []string // the group whose turn comes last is at the end
	overdrafts    map[string]int
	groupReserves []groupReserve
	ownReserves   []groupReserve // against the rates of named groups
}

type groupReserve struct {
	at    tube.Time
	group string
}

var numberField = regexp.MustCompile(`"(\w+)":(\d)`)

// groupFor returns "" in a tube without groups.
func (m *model) groupFor(name, body string) string {
	p := m.policy(name)
	if len(p.GroupBy) == 0 && !p.Ordered {
		return ""
	}
	fields := map[string]string{}
	for _, field := range numberField.FindAllStringSubmatch(body, -1) {
		fields[field[1]] = field[2]
	}
	var values []string
	for _, path := range p.GroupBy {
		values = append(values, cmp.Or(fields[path], "-"))
	}
	if len(without(values, "-")) == 0 {
		return "-"
	}
	return strings.Join(values, ", ")
}

func (m *model) members(name, group string) []*modelJob {
	return filter(m.jobs, func(j *modelJob) bool { return j.Tube == name && j.Group == group })
}

func inState(jobs []*modelJob, state tube.State) []*modelJob {
	return filter(jobs, func(j *modelJob) bool { return j.State == state })
}

// setGroup takes "" for none.
func (m *model) setGroup(j *modelJob, group string) {
	t := m.tube(j.Tube)
	if j.Group == group {
		return
	}
	if t.overdrafts[j.Group] > 0 {
		t.overdrafts[j.Group]--
	}
	if j.Group = group; len(m.members(j.Tube, group)) == 1 {
		t.turns = append(without(t.turns, group), group)
	}
}

func (m *model) regroup(name string) {
	for _, state := range allStates {
		for _, j := range m.queue(name, state) {
			m.setGroup(j, m.knownGroup(name))
		}
	}
}

func (m *model) takeTurn(j *modelJob) {
	t := m.tube(j.Tube)
	t.turns = append(without(t.turns, j.Group), j.Group)
	if m.ownLimits(j.Tube, j.Group).Rate > 0 {
		t.ownReserves = append(t.ownReserves, groupReserve{m.now, j.Group})
	} else if j.Group != "" && m.policy(j.Tube).GroupRate > 0 {
		t.groupReserves = append(t.groupReserves, groupReserve{m.now, j.Group})
	}
}

func (m *model) groupRateTimer(t *modelTube) timer {
	at := t.groupReserves[0].at
	if m.groupFor(t.name, "") != "" {
		at += m.policy(t.name).GroupPeriod
	}
	return timer{at, func() { t.groupReserves = t.groupReserves[1:] }}
}

// groupQueue returns a group's ready jobs in their order of service.
func (m *model) groupQueue(name, group string) []*modelJob {
	if m.policy(name).Ordered {
		return inState(m.members(name, group), tube.Ready) // m.jobs is in the order of the puts
	}
	return m.inOrder(tube.Ready, func(j *modelJob) bool { return j.Tube == name && j.Group == group })
}

// groupGate returns what would hold a group back after some more reservations.
func (m *model) groupGate(name, group string, more int) tube.Gate {
	if group == "" {
		return tube.Open
	}
	p, jobs := m.policy(name), m.members(name, group)
	reserved := len(inState(jobs, tube.Reserved)) + more
	limits, reserves := m.groupLimits(name, group), m.tube(name).groupReserves
	if m.ownLimits(name, group).Rate > 0 {
		reserves = m.tube(name).ownReserves
	}
	recent := len(filter(reserves, func(r groupReserve) bool { return r.group == group })) + more
	ready, delayed := first(inState(jobs, tube.Ready)), first(inState(jobs, tube.Delayed))
	switch {
	case len(p.GroupBy) > 0 && m.groupPause(name, group).length > 0:
		return tube.Paused
	case p.Ordered && (reserved > 0 || ready != nil && delayed != nil && delayed.ID < ready.ID):
		return tube.InOrder
	case limits.Concurrency > 0 && reserved >= limits.Concurrency:
		return tube.AtConcurrency
	case limits.Rate > 0 && recent >= limits.Rate:
		return tube.AtRate
	}
	return tube.Open
}

// groupNames returns the groups that have jobs, sorted. A tube without groups has "".
func (m *model) groupNames(name string) []string {
	names := map[string]bool{}
	for _, j := range m.jobsIn(name) {
		names[j.Group] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// inTurns returns up to limit of a tube's ready jobs, in the order in which they would
// be reserved if none were finished. Groups that are held back come after the others.
func (m *model) inTurns(name string, limit int) (jobs []*modelJob) {
	if m.regrouping(name) {
		jobs = m.queue(name, tube.Ready)
		return jobs[:min(limit, len(jobs))]
	}
	return m.groupedInTurns(name, limit)
}

// groupedInTurns leaves out the jobs that lack their groups.
func (m *model) groupedInTurns(name string, limit int) (jobs []*modelJob) {
	turns, taken, queues := m.tube(name).turns, map[string]int{}, map[string][]*modelJob{}
	for _, group := range m.groupNames(name) {
		queues[group] = slices.DeleteFunc(m.groupQueue(name, group), m.lacksGroup)
	}
	for len(jobs) < limit {
		var open, closed []*modelJob
		for group, queue := range queues {
			switch j := first(queue[taken[group]:]); {
			case j == nil:
			case m.groupGate(name, group, taken[group]) == tube.Open:
				open = append(open, j)
			default:
				closed = append(closed, j)
			}
		}
		if len(open) == 0 {
			open = closed
		}
		if len(open) == 0 {
			break
		}
		j := slices.MinFunc(open, func(a, b *modelJob) int {
			return cmp.Or(cmp.Compare(a.Priority, b.Priority), slices.Index(turns, a.Group)-slices.Index(turns, b.Group))
		})
		jobs, turns = append(jobs, j), append(without(turns, j.Group), j.Group)
		taken[j.Group]++
	}
	return jobs
}

// head returns the job that a peek shows.
func (m *model) head(name string, state tube.State) *modelJob {
	if state == tube.Ready {
		return first(m.inTurns(name, 1))
	}
	return first(m.queue(name, state))
}

// groupsGate returns what keeps all of a tube's groups from workers.
func (m *model) groupsGate(name string) tube.Gate {
	j := m.head(name, tube.Ready)
	if j == nil {
		return tube.Open
	}
	if m.regrouping(name) {
		if j = first(m.groupedInTurns(name, 1)); j == nil || m.groupGate(name, j.Group, 0) != tube.Open {
			return tube.Regrouping
		}
	}
	gate := m.groupGate(name, j.Group, 0)
	if gate != tube.Open && len(m.policy(name).GroupBy) > 0 {
		return tube.AtGroupLimits
	}
	return gate
}

func (m *model) groupFull(name, body string) bool {
	group := m.groupFor(name, body)
	limit := m.groupLimits(name, group).MaxJobs
	return group != "" && limit > 0 && len(m.members(name, group)) >= limit
}

func (m *model) oldest(jobs []*modelJob) (longest tube.Time) {
	for _, j := range inState(jobs, tube.Ready) {
		longest = max(longest, m.now-j.At)
	}
	return longest
}
