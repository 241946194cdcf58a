package tube_test

import (
	"cmp"
	"slices"

	"beanpole/tube"
)

func (m *model) connect(id uint64) *modelClient {
	c := &modelClient{id: id, used: tube.DefaultTube, watched: []string{tube.DefaultTube}}
	m.clients = append(m.clients, c)
	return c
}

func (m *model) disconnect(c *modelClient) {
	m.waiters = without(m.waiters, c)
	for _, j := range m.heldBy(c) {
		if !m.takeBack(j) {
			m.requeue(j, 0)
		}
	}
	m.clients = without(m.clients, c)
}

func (m *model) create(name string) {
	if m.tube(name) == nil {
		m.tubes = append(m.tubes, &modelTube{name: name, modelGroups: modelGroups{overdrafts: map[string]int{}}})
		m.absent.revive(m.tube(name))
	}
}

func (m *model) use(c *modelClient, name string) {
	m.create(name)
	c.used = name
}

func (m *model) watch(c *modelClient, name string) int {
	if m.create(name); !slices.Contains(c.watched, name) {
		c.watched = append(c.watched, name)
	}
	return len(c.watched)
}

func (m *model) ignore(c *modelClient, name string) bool {
	rest := without(c.watched, name)
	if len(rest) > 0 {
		c.watched = rest
	}
	return len(rest) > 0
}

// put returns the ids that the scheduler may answer with.
func (m *model) put(c *modelClient, priority, delay, ttr uint32, body string) (ids []uint64) {
	c.producer = true
	for _, duplicate := range m.duplicates(c.used, body) {
		ids = append(ids, duplicate.ID)
		m.renewWait(duplicate)
	}
	switch t := m.tube(c.used); {
	case len(ids) > 0:
		t.Duplicates++
		m.totals.Duplicates++
		return ids
	case (m.full(c.used, body) || m.groupFull(c.used, body)) && !m.admitRetry(c, body):
		t.Overflows++
		m.totals.Overflows++
		return []uint64{0}
	}
	return []uint64{m.add(c.used, priority, delay, ttr, body)}
}

func (m *model) add(name string, priority, delay, ttr uint32, body string) uint64 {
	m.puts++
	m.tube(name).puts++
	j := &modelJob{facts: facts{
		ID: m.puts, Tube: name, Body: body, Created: m.now, Priority: priority, Delay: delay, TTR: max(ttr, 1),
		State: tube.Delayed, // so that it has not aged
	}}
	m.jobs, j.uniqueRule = append(m.jobs, j), m.uniqueRule(name)
	if m.setGroup(j, m.groupFor(name, body)); j.Group == "-" && len(m.policy(name).GroupBy) > 0 {
		m.tube(name).Keyless++
		m.totals.Keyless++
	}
	m.sendToBack(j)
	m.enqueue(j, span(delay))
	return j.ID
}

func (m *model) reserve(c *modelClient, until tube.Time) (tube.Outcome, *modelJob) {
	c.worker = true
	switch j := m.best(c.sources()...); {
	case j != nil:
		m.grant(c, j)
		return tube.Granted, j
	case m.lastSecond(c) <= m.now:
		return tube.DeadlineSoon, nil
	case until <= m.now:
		return tube.TimedOut, nil
	}
	c.until, m.waiters = until, append(m.waiters, c)
	return tube.Waiting, nil
}

func (m *model) interrupt(c *modelClient) {
	if slices.Contains(m.waiters, c) {
		m.wake(c, tube.TimedOut, 0)
	}
}

// setSuspended starts a waiting reserve again.
func (m *model) setSuspended(c *modelClient, suspended bool) {
	changed := c.suspended != suspended
	if c.suspended = suspended; !changed || !slices.Contains(m.waiters, c) {
		return
	}
	m.waiters = without(m.waiters, c)
	if outcome, j := m.reserve(c, c.until); j != nil {
		m.wake(c, outcome, j.ID)
	} else if outcome != tube.Waiting {
		m.wake(c, outcome, 0)
	}
}

func (m *model) reserveJob(c *modelClient, id uint64) *modelJob {
	j := m.job(id)
	if j == nil || j.holder != nil || c.suspended {
		return nil
	}
	c.worker = true
	m.grant(c, j)
	return j
}

func (m *model) delete(c *modelClient, id uint64) bool {
	j := m.job(id)
	if j == nil || j.holder != nil && j.holder != c {
		return false
	}
	m.tube(j.Tube).deletes++
	m.remove(j)
	return true
}

func (m *model) remove(j *modelJob) {
	m.leaveTube(j)
	j.endReservation()
	m.jobs = without(m.jobs, j)
}

func (m *model) move(id uint64, to string) bool {
	j := m.job(id)
	if j == nil || j.holder != nil {
		return false
	}
	if j.Origin == to {
		j.Origin = ""
	}
	at := m.now
	switch j.State {
	case tube.Delayed:
		at = j.At
	case tube.Buried:
		at = m.nextBurial(j, to)
	default:
	}
	m.relocate(j, to, j.Origin, j.State, at)
	return true
}

// ifHeld changes a job if the client has reserved it.
func (m *model) ifHeld(c *modelClient, id uint64, change func(*modelJob)) bool {
	j := m.job(id)
	if j == nil || j.holder != c {
		return false
	}
	change(j)
	return true
}

func (m *model) touch(c *modelClient, id uint64) bool {
	return m.ifHeld(c, id, func(j *modelJob) { j.At = m.after(j.TTR) })
}

func (m *model) release(c *modelClient, id uint64, priority, delay uint32) bool {
	return m.ifHeld(c, id, func(j *modelJob) {
		j.Priority, j.Delay = priority, delay
		j.Releases++
		if m.policy(j.Tube).ReleaseToBack {
			m.sendToBack(j)
		}
		m.requeue(j, span(delay))
	})
}

func (m *model) bury(c *modelClient, id uint64, priority uint32) bool {
	return m.ifHeld(c, id, func(j *modelJob) {
		j.Priority = priority
		m.setAside(j)
	})
}

func (m *model) kickJob(id uint64) bool {
	j := m.job(id)
	if j == nil || j.State != tube.Buried && j.State != tube.Delayed {
		return false
	}
	j.Kicks++
	j.Attempts = 0
	m.enqueue(j, 0)
	return true
}

func (m *model) kick(c *modelClient, bound int) int {
	jobs := m.queue(c.used, tube.Buried)
	if len(jobs) == 0 {
		jobs = m.queue(c.used, tube.Delayed)
	}
	jobs = jobs[:min(bound, len(jobs))]
	for _, j := range jobs {
		m.kickJob(j.ID)
	}
	return len(jobs)
}

func (m *model) pause(name string, length uint32) bool {
	if m.absent.pauses[name] != nil {
		m.create(name)
	}
	t := m.tube(name)
	if t != nil {
		t.pauses++
		m.setPause(t, length)
	}
	return t != nil
}

func (m *model) setPause(t *modelTube, length uint32) {
	t.pause, t.resumeAt = length, m.after(length)
}

type timer struct {
	at   tube.Time
	fire func()
}

// nextTimer returns the earliest timer. Of equals, the first listed wins.
func (m *model) nextTimer() timer {
	timers := []timer{{at: tube.Never}}
	byName := func(a, b *modelTube) int { return cmp.Compare(a.name, b.name) }
	for _, t := range slices.SortedFunc(slices.Values(m.tubes), byName) {
		for _, j := range m.queue(t.name, tube.Delayed) {
			timers = append(timers, timer{j.At, func() { m.setState(j, tube.Ready, j.At) }})
		}
		for _, j := range m.queue(t.name, tube.Reserved) {
			timers = append(timers, timer{j.At, func() { m.timeOut(j) }})
		}
		if len(t.recentReserves) > 0 {
			timers = append(timers, m.meterTimer(t))
		}
		if len(t.groupReserves) > 0 {
			timers = append(timers, m.groupRateTimer(t))
		}
		timers = append(append(timers, m.ownRateTimers(t)...), m.expiryTimer(t))
		if t.pause > 0 {
			timers = append(timers, timer{t.resumeAt, func() { m.setPause(t, 0) }})
		}
	}
	timers = append(timers, m.absent.timers()...)
	timers = append(timers, m.groupPauseTimers()...)
	for _, c := range m.clients {
		if slices.Contains(m.waiters, c) {
			timers = append(timers, timer{min(c.until, m.lastSecond(c)), func() { m.endWait(c) }})
		}
	}
	return slices.MinFunc(timers, func(a, b timer) int { return cmp.Compare(a.at, b.at) })
}

func (m *model) timeOut(j *modelJob) {
	if m.takeBack(j) {
		return
	}
	j.Timeouts++
	m.timeouts++
	m.requeue(j, 0)
}

// endWait lets a job that came in time reach the client first.
func (m *model) endWait(c *modelClient) {
	outcome := tube.TimedOut
	if m.lastSecond(c) < c.until {
		outcome = tube.DeadlineSoon
	}
	if m.settle(); slices.Contains(m.waiters, c) {
		m.wake(c, outcome, 0)
	}
}

func (m *model) advance(now tube.Time) {
	m.now = now
	for t := m.nextTimer(); t.at <= now; t = m.nextTimer() {
		t.fire()
		m.dropUnused()
	}
}
