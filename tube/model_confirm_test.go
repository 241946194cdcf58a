package tube_test

import (
	"slices"

	"pgregory.net/rapid"

	"beanpole/tube"
)

func withoutOne[T comparable](items []T, gone T) []T {
	if i := slices.Index(items, gone); i >= 0 {
		return slices.Delete(items, i, i+1)
	}
	return items
}

// takeBack undoes a job's reservation if that is unconfirmed. It allows for nil.
func (m *model) takeBack(j *modelJob) bool {
	if j == nil || j.holder == nil || j.holder.unconfirmed != j.ID {
		return false
	}
	t := m.tube(j.Tube)
	t.recentReserves = withoutOne(t.recentReserves, j.heldSince)
	if r := (groupReserve{j.heldSince, j.Group}); slices.Contains(t.ownReserves, r) {
		t.ownReserves = withoutOne(t.ownReserves, r)
	} else {
		t.groupReserves = withoutOne(t.groupReserves, r)
	}
	j.Reserves, j.Attempts = j.Reserves-1, j.Attempts-1
	m.enqueue(j, 0)
	return true
}

func (p *pair) takeBack(mc *modelClient) {
	p.scheduler.TakeBack(p.scheduler.Client(mc.id))
	p.model.ifHeld(mc, mc.unconfirmed, func(j *modelJob) { p.model.takeBack(j) })
	mc.unconfirmed = 0
	p.model.settle()
}

// postponeReservations leaves those unconfirmed that wake a client, and some of the others.
func (p *pair) postponeReservations(actions map[string]func(*rapid.T)) {
	m := p.model
	p.postpones, m.postpones = true, true
	actions["reserve and postpone"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		_, job := p.scheduler.Reserve(c, tube.Never)
		_, want := m.reserve(mc, tube.Never)
		if p.sameJob(t, job, want); job != nil {
			mc.unconfirmed = job.ID
			p.scheduler.Postpone(c, job.ID)
		}
	})
	actions["confirm or take back"] = func(t *rapid.T) {
		c, mc := p.drawClient(t, filter(m.clients, func(c *modelClient) bool { return c.unconfirmed != 0 }))
		if rapid.Bool().Draw(t, "take back") {
			p.takeBack(mc)
			return
		}
		equal(t, "confirmed", p.scheduler.Confirm(c) != nil, m.touch(mc, mc.unconfirmed))
		mc.unconfirmed = 0
	}
	actions["set aside"] = func(t *rapid.T) {
		id := p.drawID(t, nil)
		j := m.job(id)
		can := m.takeBack(j) || j != nil && j.State == tube.Ready
		if equal(t, "set aside", p.scheduler.SetAside(id), can); can {
			m.setAside(j)
		}
	}
}
