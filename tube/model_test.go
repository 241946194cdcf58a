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
	now     tube.Time
	jobs    []*modelJob
	tubes   []*modelTube // oldest first
	clients []*modelClient
	waiters []*modelClient // longest waiting first

	wakes []wake

	policies []tube.Policy
	schedule tube.Schedule

	puts, timeouts, burials, orders uint64
	totals                          tube.PolicyStats
}

type modelJob struct {
	facts
	holder        *modelClient
	burial, order uint64
}

// facts is what the model knows of a tube.Job.
type facts struct {
	ID                                          uint64
	Tube, Origin, Body                          string
	State                                       tube.State
	Created, Due                                tube.Time // Due is zero unless delayed or reserved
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
}

// A wake is the end of a reserve that had to wait.
type wake struct {
	client  uint64
	outcome tube.Outcome
	job     uint64
}

func newModel(now tube.Time) *model {
	return &model{now: now, tubes: []*modelTube{{name: tube.DefaultTube}}}
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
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

// inOrder returns jobs of one state in their order of service.
func (m *model) inOrder(state tube.State, keep func(*modelJob) bool) []*modelJob {
	jobs := filter(m.jobs, func(j *modelJob) bool { return j.State == state && keep(j) })
	slices.SortFunc(jobs, func(a, b *modelJob) int {
		switch state {
		case tube.Ready:
			return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.order, b.order))
		case tube.Buried:
			return cmp.Compare(a.burial, b.burial)
		default:
			return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.order, b.order))
		}
	})
	return jobs
}

func (m *model) queue(name string, state tube.State) []*modelJob {
	return m.inOrder(state, func(j *modelJob) bool { return j.Tube == name })
}

func (m *model) heldBy(c *modelClient) []*modelJob {
	jobs := filter(m.jobs, func(j *modelJob) bool { return j.State == tube.Reserved && j.holder == c })
	slices.SortStableFunc(jobs, func(a, b *modelJob) int { return cmp.Compare(a.Due, b.Due) })
	return jobs
}

// best returns the job that a reserve from these tubes gets.
func (m *model) best(names ...string) *modelJob {
	return first(m.inOrder(tube.Ready, func(j *modelJob) bool {
		return slices.Contains(names, j.Tube) && m.gate(j.Tube) == tube.Open
	}))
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
		return j.Due - tube.Second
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
}

func (m *model) enqueue(j *modelJob, delay tube.Time) {
	if j.endReservation(); delay > 0 {
		j.State, j.Due = tube.Delayed, m.now+delay
		return
	}
	j.State, j.Due = tube.Ready, 0
}

func (m *model) grant(c *modelClient, j *modelJob) {
	j.State, j.Due, j.holder = tube.Reserved, m.after(j.TTR), c
	j.Reserves++
	j.Attempts++
	t := m.tube(j.Tube)
	t.recentReserves = append(t.recentReserves, m.now)
	m.expireRate(t)
}

func (m *model) setAside(j *modelJob) {
	m.burials++
	j.endReservation()
	j.State, j.Due, j.burial = tube.Buried, 0, m.burials
	j.Buries++
}

func (m *model) wake(c *modelClient, outcome tube.Outcome, job uint64) {
	m.waiters = without(m.waiters, c)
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
		return t.name == tube.DefaultTube || len(using(m.clients, t.name))+len(watching(m.clients, t.name)) > 0 ||
			len(m.jobsIn(t.name))+len(t.recentReserves) > 0 ||
			slices.ContainsFunc(m.policies, func(p tube.Policy) bool { return p.Match == t.name })
	})
}
