package tube_test

import (
	"cmp"
	"slices"

	"beanpole/tube"
)

// The model is the scheduler written as plainly as possible: slices that are
// searched and sorted for every answer, and no counter that a scan can replace.
// A new command is a method in model_commands_test.go, and an action in
// property_test.go.
type model struct {
	absent modelAbsent

	now     tube.Time
	jobs    []*modelJob
	tubes   []*modelTube // oldest first
	clients []*modelClient
	waiters []*modelClient // longest waiting first

	wakes     []wake
	postpones bool // each reservation that wakes a client

	policies    []tube.Policy
	schedule    tube.Schedule
	groupPauses []modelGroupPause

	puts, timeouts, orders uint64
	totals                 tube.PolicyStats
}

type modelJob struct {
	facts
	holder     *modelClient
	order      uint64
	heldSince  tube.Time
	uniqueRule string // by which its fingerprint was read
	// It had waited for this long in its tube when it began to age again.
	waited, agesSince tube.Time
}

// facts is what the model knows of a tube.Job.
type facts struct {
	ID                                          uint64
	Tube, Origin, Group, Body                   string
	State                                       tube.State
	Created, At                                 tube.Time
	Priority, Delay, TTR                        uint32
	Reserves, Timeouts, Releases, Buries, Kicks uint32
	Attempts                                    uint16
}

type modelTube struct {
	name                  string
	pause                 uint32
	resumeAt              tube.Time
	puts, deletes, pauses uint64
	recentReserves        []tube.Time
	overdraft             int
	lastExpiry            tube.Time
	modelGroups
	tube.PolicyStats
}

type modelClient struct {
	id               uint64
	used             string
	watched          []string
	producer, worker bool
	suspended        bool
	until            tube.Time
	retries          int
	unconfirmed      uint64
}

// A wake is the end of a reserve that had to wait.
type wake struct {
	client  uint64
	outcome tube.Outcome
	job     uint64
}

func newModel(now tube.Time) *model {
	m := &model{now: now}
	m.create(tube.DefaultTube)
	return m
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func first[T any](items []*T) *T {
	if len(items) == 0 {
		return nil
	}
	return items[0]
}

func without[T comparable](items []T, gone T) []T {
	return filter(items, func(item T) bool { return item != gone })
}

func span(seconds uint32) tube.Time { return tube.Time(seconds) * tube.Second }

func (m *model) after(seconds uint32) tube.Time { return m.now + span(seconds) }

func (m *model) job(id uint64) *modelJob {
	return first(filter(m.jobs, func(j *modelJob) bool { return j.ID == id }))
}

func (m *model) tube(name string) *modelTube {
	return first(filter(m.tubes, func(t *modelTube) bool { return t.name == name }))
}

// inOrder returns jobs of one state by priority or time, whatever their groups.
func (m *model) inOrder(state tube.State, keep func(*modelJob) bool) []*modelJob {
	jobs := filter(m.jobs, func(j *modelJob) bool { return j.State == state && keep(j) })
	slices.SortFunc(jobs, func(a, b *modelJob) int {
		if state == tube.Ready {
			return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.order, b.order))
		}
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.order, b.order))
	})
	return jobs
}

func (m *model) queue(name string, state tube.State) []*modelJob {
	return m.inOrder(state, func(j *modelJob) bool { return j.Tube == name })
}

func (m *model) heldBy(c *modelClient) []*modelJob {
	jobs := filter(m.jobs, func(j *modelJob) bool { return j.State == tube.Reserved && j.holder == c })
	slices.SortStableFunc(jobs, func(a, b *modelJob) int { return cmp.Compare(a.At, b.At) })
	return jobs
}

// best returns the job that a reserve from these tubes gets.
func (m *model) best(names ...string) *modelJob {
	var heads []*modelJob
	for _, name := range names {
		if m.gate(name) == tube.Open {
			heads = append(heads, first(m.groupedInTurns(name, 1)))
		}
	}
	return first(m.inOrder(tube.Ready, func(j *modelJob) bool { return slices.Contains(heads, j) }))
}

// sources returns the tubes that a client gets jobs from.
func (c *modelClient) sources() []string {
	if c.suspended {
		return nil
	}
	return c.watched
}

func using(clients []*modelClient, name string) []*modelClient {
	return filter(clients, func(c *modelClient) bool { return c.used == name })
}

func watching(clients []*modelClient, name string) []*modelClient {
	return filter(clients, func(c *modelClient) bool { return slices.Contains(c.watched, name) })
}

func (m *model) lastSecond(c *modelClient) tube.Time {
	if j := first(m.heldBy(c)); j != nil {
		return j.At - tube.Second
	}
	return tube.Never
}

func (j *modelJob) endReservation() {
	if c := j.holder; c != nil {
		c.retries, j.holder = max(0, c.retries-1), nil
	}
}

func (m *model) leaveTube(j *modelJob) {
	t := m.tube(j.Tube)
	t.overdraft = max(0, t.overdraft-1)
	m.setGroup(j, "")
}

func (m *model) enqueue(j *modelJob, delay tube.Time) {
	if delay > 0 {
		m.setState(j, tube.Delayed, m.now+delay)
	} else {
		m.setState(j, tube.Ready, m.now)
	}
}

func (m *model) grant(c *modelClient, j *modelJob) {
	m.setState(j, tube.Reserved, m.after(j.TTR))
	m.takeTurn(j)
	j.holder, j.heldSince = c, m.now
	j.Reserves++
	j.Attempts++
	t := m.tube(j.Tube)
	t.recentReserves = append(t.recentReserves, m.now)
	m.expireRate(t)
}

// nextBurial returns a later time than those of a tube's other buried jobs.
func (m *model) nextBurial(j *modelJob, name string) tube.Time {
	at := m.now
	for _, other := range without(m.queue(name, tube.Buried), j) {
		at = max(at, other.At+1)
	}
	return at
}

func (m *model) setAside(j *modelJob) {
	m.setState(j, tube.Buried, m.nextBurial(j, j.Tube))
	j.Buries++
}

func (m *model) wake(c *modelClient, outcome tube.Outcome, job uint64) {
	m.waiters = without(m.waiters, c)
	if m.postpones {
		c.unconfirmed = job
	}
	m.wakes = append(m.wakes, wake{c.id, outcome, job})
}

// settle ends every command. The longest waiter gets the best job that it can
// see, and so on. Then the tubes that nothing keeps go.
func (m *model) settle() {
	for _, c := range slices.Clone(m.waiters) {
		if j := m.best(c.sources()...); j != nil {
			m.grant(c, j)
			m.wake(c, tube.Granted, j.ID)
		}
	}
	m.dropUnused()
}

func (m *model) dropUnused() {
	m.tubes = filter(m.tubes, func(t *modelTube) bool {
		used := t.name == tube.DefaultTube || len(using(m.clients, t.name))+len(watching(m.clients, t.name)) > 0 ||
			len(m.jobsIn(t.name))+len(t.recentReserves)+len(t.groupReserves)+len(t.ownReserves) > 0 ||
			slices.ContainsFunc(m.policies, func(p tube.Policy) bool { return p.Match == t.name })
		if !used {
			m.absent.keep(t)
		}
		return used
	})
}
