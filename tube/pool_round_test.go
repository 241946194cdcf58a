package tube_test

import (
	"testing"

	"beanpole/tube"
)

func TestAPoolInARound(t *testing.T) {
	p := newPoolRig(t, nil, all(nil, "t*"))
	at := "all"
	visit := func(name string, timeout tube.Time) tube.Outcome {
		if name != at {
			p.scheduler.Watch(p.worker, name)
			p.scheduler.Ignore(p.worker, at)
		}
		at = name
		outcome, _ := p.scheduler.Visit(p.worker, p.scheduler.Now()+timeout)
		return outcome
	}
	expectWorkers := func(name string, want int) {
		t.Helper()
		stats, _ := p.scheduler.TubeStats(name)
		equal(t, "the workers of "+name, stats.Watching, want)
	}
	p.scheduler.SetScope(p.worker, tube.Scope{Limited: true, Patterns: []string{"t1"}})
	visit("high", 0)
	visit("all", 0)
	equal(t, "on high", visit("high", tube.Second), tube.Waiting)

	p = p.restored()
	p.fill(1, "t2")
	p.expectWakes(t)
	p.fill(1, "t1")
	p.expectWakes(t, wake{client: p.worker.ID(), outcome: tube.TimedOut})
	expectWorkers("t1", 1)
	expectWorkers("t2", 0)
	equal(t, "on the pool", visit("all", tube.Second), tube.Granted)
	equal(t, "on high", visit("high", tube.Second), tube.Waiting)

	// After a reload, the round leads to the new pool.
	p.scheduler.SetPolicies(nil, all(nil, "h", "t*"))
	p.expectWakes(t)
	expectWorkers("all", 1)
	p.fill(1, "t1")
	p.expectWakes(t, wake{client: p.worker.ID(), outcome: tube.TimedOut})
	equal(t, "on the pool", visit("all", 0), tube.Granted)
	p.fill(1, "t1")
	equal(t, "on high", visit("high", tube.Second), tube.TimedOut)
	expectWorkers("all", 1)
	p.scheduler.Disconnect(p.worker)
	expectWorkers("all", 0)
}

func TestTheTubesThatAPoolNamesExist(t *testing.T) {
	p := newPoolRig(t, nil, all(nil, "high", "t*"))
	p = p.restored()
	stats, exists := p.scheduler.TubeStats("high")
	equal(t, "it exists", exists, true)
	equal(t, "its workers", stats.Watching, 1)
	p.scheduler.SetPolicies(nil, all(nil, "t*"))
	equal(t, "it exists after a reload", p.scheduler.Exists("high"), false)
}
