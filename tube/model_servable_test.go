package tube_test

import (
	"testing"

	"beanpole/tube"
)

// servable tries a reservation of each ready job in turn.
func (m *model) servable(name string) (n int) {
	p, t, taken := m.policy(name), m.tube(name), map[string]int{}
	for _, j := range m.queue(name, tube.Ready) {
		switch {
		case t.pause > 0:
		case p.Concurrency > 0 && len(m.queue(name, tube.Reserved))+n >= p.Concurrency:
		case p.Rate > 0 && len(t.recentReserves)+n >= p.Rate:
		case m.lacksGroup(j), m.groupGate(name, j.Group, taken[j.Group]) != tube.Open:
		default:
			n++
			taken[j.Group]++
		}
	}
	return n
}

func expectServableSum(t *testing.T, p *poolRig, pool string, members []string) {
	t.Helper()
	want := 0
	for _, name := range members {
		want += p.scheduler.OwnServable(name)
	}
	if stats, _ := p.scheduler.TubeStats(pool); stats.Gate == tube.Paused {
		want = 0
	}
	for _, one := range []*poolRig{p, p.restored()} {
		stats, _ := one.scheduler.TubeStats(pool)
		equal(t, "the servable jobs of "+pool, stats.Servable, want)
	}
}
