package tube_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"beanpole/tube"
)

// A poolRig has a producer, and a worker that watches only the pool all.
type poolRig struct {
	*rig
	t                failer
	producer, worker *tube.Client
}

func all(weights []int, tubes ...string) tube.Pool {
	return tube.Pool{Name: "all", Tubes: tubes, Weights: weights}
}

func newPoolRig(t failer, policies []tube.Policy, pools ...tube.Pool) *poolRig {
	p := &poolRig{rig: newRig(), t: t}
	p.scheduler.SetPolicies(policies, pools...)
	p.producer = p.connect()
	p.worker = p.watcher("all")
	return p
}

func (p *poolRig) watcher(tubes ...string) *tube.Client {
	c := p.connect()
	for _, name := range tubes {
		p.scheduler.Watch(c, name)
	}
	p.scheduler.Ignore(c, tube.DefaultTube)
	return c
}

func (p *poolRig) putAt(priority uint32, name string) uint64 {
	p.scheduler.Use(p.producer, name)
	defer p.scheduler.Use(p.producer, tube.DefaultTube)
	return p.scheduler.Put(p.producer, priority, 0, 60, nil)
}

// fill puts n jobs into each tube.
func (p *poolRig) fill(n int, tubes ...string) {
	for _, name := range tubes {
		for range n {
			p.putAt(1024, name)
		}
	}
}

// work reserves and deletes up to n jobs, and returns their tubes.
func (p *poolRig) work(c *tube.Client, n int) string {
	var tubes []string
	for range n {
		if _, job := p.scheduler.Reserve(c, 0); job != nil {
			tubes = append(tubes, job.Tube)
			p.scheduler.Delete(c, job.ID)
		}
	}
	return strings.Join(tubes, " ")
}

func (p *poolRig) expectWork(want string) {
	p.t.Helper()
	equal(p.t, "worked", p.work(p.worker, 100), want)
}

// restored returns a copy by way of a snapshot.
func (p *poolRig) restored() *poolRig {
	var stored bytes.Buffer
	equal(p.t, "written", p.scheduler.Snapshot().Write(&stored, func(step func()) error { step(); return nil }), nil)
	next := &poolRig{rig: &rig{connected: p.connected}, t: p.t}
	config := next.config()
	s, err := tube.Restore(&stored, config)
	equal(p.t, "restored", err, nil)
	next.scheduler, next.producer, next.worker = hostOf(s, config), s.Client(p.producer.ID()), s.Client(p.worker.ID())
	return next
}

func TestPoolOrder(t *testing.T) {
	for name, c := range map[string]struct {
		pool       tube.Pool
		puts, want string
	}{
		"strict, with turns":     {all(nil, "h", "t*"), "t1 t1 t1 t2 h h other", "h h t1 t2 t1 t1"},
		"weights":                {all([]int{3, 1}, "h", "l"), "l l l h h h h h h h", "h l h h l h h h l h"},
		"own jobs with last":     {all(nil, "h", "l"), "all all l l h", "h all l all l"},
		"own jobs listed":        {all(nil, "all", "h"), "h all", "all h"},
		"a name beats a star":    {all(nil, "*", "l"), "l a b", "a b l"},
		"the first star wins":    {all(nil, "a*", "x", "*z"), "bz x az", "az x bz"},
		"failures are spared":    {all(nil, "*"), "failed failed_high mail_failed a", "a"},
		"failures are asked":     {all(nil, "*", "failed", "*_failed"), "mail_failed failed failed_high", "failed mail_failed"},
		"targets are spared":     {all(nil, "*"), "dead stale second a", "a"},
		"a target that is named": {all(nil, "*", "dead"), "dead stale", "dead"},
	} {
		t.Run(name, func(t *testing.T) {
			policies := []tube.Policy{{Match: "x", MaxAttempts: 1, DeadLetter: "dead", ExpireAfter: tube.Second, ExpireTo: "stale"}}
			p := newPoolRig(t, policies, c.pool, tube.Pool{Name: "second", Tubes: []string{"a"}})
			p.fill(1, strings.Fields(c.puts)...)
			p.expectWork(c.want)
		})
	}
}

func TestPoolWeightsHoldAndAnIdleEntrySavesNothing(t *testing.T) {
	p := newPoolRig(t, nil, all([]int{5, 2, 1}, "a", "b", "c"))
	p.fill(2000, "b", "c")
	equal(t, "b of 900", strings.Count(p.work(p.worker, 900), "b"), 600)
	p.fill(2000, "a")
	for range 10 {
		worked := p.work(p.worker, 80)
		equal(t, "shares", [3]int{strings.Count(worked, "a"), strings.Count(worked, "b"), strings.Count(worked, "c")}, [3]int{50, 20, 10})
	}
}

func TestPoolShortLivedTubesStarveNobody(t *testing.T) {
	p := newPoolRig(t, nil, all(nil, "t*"))
	p.fill(3, "t")
	var worked []string
	for range 3 {
		p.fill(1, "tnew")
		worked = append(worked, p.work(p.worker, 2))
	}
	equalSlices(t, "worked", worked, []string{"t tnew", "t tnew", "t tnew"})
}

func TestPoolPriorityCountsWithinATubeAndAgainstOtherWatches(t *testing.T) {
	p := newPoolRig(t, nil, all(nil, "h", "l"))
	p.scheduler.Watch(p.worker, "other")
	p.putAt(9, "h")
	urgent := p.putAt(1, "h")
	p.putAt(0, "l")
	p.putAt(5, "other")
	_, job := p.scheduler.Reserve(p.worker, 0)
	equal(t, "first", job.ID, urgent)
	p.expectWork("other h l")
}

func TestPoolInALongWatchList(t *testing.T) {
	p := newPoolRig(t, nil, all(nil, "h", "l"))
	for i := range 40 {
		p.scheduler.Watch(p.worker, fmt.Sprint("other", i))
	}
	p.expectWork("")
	p.fill(1, "l", "h")
	p.expectWork("h l")
}

func TestPoolHeedsLimitsAndPauses(t *testing.T) {
	p := newPoolRig(t, []tube.Policy{{Match: "h", Concurrency: 1}}, all(nil, "h", "l"))
	s, direct := p.scheduler, p.watcher("h")
	p.fill(2, "h", "l")
	_, job := s.Reserve(direct, 0)
	held := job.ID
	equal(t, "beside a member at its limit", p.work(p.worker, 1), "l")

	s.Pause("all", 5)
	s.Reserve(p.worker, tube.Never)
	s.Delete(direct, held)
	equal(t, "beside a paused pool", p.work(direct, 1), "h")
	p.expectWakes(t)
	p.advanceTo(5 * tube.Second)
	p.expectWakes(t, wake{client: p.worker.ID(), outcome: tube.Granted, job: 4})
}

func TestPoolScope(t *testing.T) {
	p := newPoolRig(t, nil, all(nil, "h", "t*"))
	s, other := p.scheduler, p.watcher("all")
	p.fill(1, "h", "t1", "t2", "all")
	s.SetScope(p.worker, tube.Scope{Limited: true, Patterns: []string{"all", "t2*"}})
	p.expectWork("all t2")

	s.Reserve(p.worker, tube.Never)
	p.fill(1, "t3")
	p.expectWakes(t)
	for name, want := range map[string][3]int{"all": {2, 1, 0}, "t1": {1, 0, 1}} {
		stats, _ := s.TubeStats(name)
		equal(t, "the workers of "+name, [3]int{stats.Watching, stats.Waiting, stats.ThroughPools}, want)
	}
	s.SetScope(p.worker, tube.Scope{Limited: true, Patterns: []string{"all", "t3"}})
	p.expectWakes(t, wake{client: p.worker.ID(), outcome: tube.Granted, job: 5})
	equal(t, "left", p.work(other, 9), "h t1")
}

func TestPoolKeepsWatchedViewsAmongMany(t *testing.T) {
	p := newPoolRig(t, nil, all(nil, "t*"))
	p.scheduler.SetScope(p.worker, tube.Scope{Limited: true, Patterns: []string{"t"}})
	for i := range 200 {
		c, name := p.watcher("all"), fmt.Sprint("t", i)
		p.fill(1, "t", name)
		p.scheduler.SetScope(c, tube.Scope{Limited: true, Patterns: []string{name}})
		equal(t, "worked", p.work(c, 2), name)
		p.scheduler.Disconnect(c)
		equal(t, "worked", p.work(p.worker, 2), "t")
	}
}

func TestPoolReloadOfManyTubesIsSlicedAndSurvivesASnapshot(t *testing.T) {
	const tubes = 3000
	p := newPoolRig(t, nil)
	for i := range tubes {
		p.fill(1, fmt.Sprint("t", i))
	}
	p.fill(1, "h")
	p.scheduler.SetPolicies(nil, all(nil, "h", "t*"))
	members := func(p *poolRig) int {
		var stats tube.TubeStats
		p.scheduler.AddMembers("all", &stats)
		return stats.Jobs.Total()
	}
	if n := members(p); n > tubes/2 {
		t.Fatalf("%d tubes joined at once", n)
	}
	equal(t, "meanwhile", p.work(p.worker, 2), "h t0")
	twin := p.restored()
	for _, one := range []*poolRig{p, twin} {
		one.advanceTo(0)
		equal(t, "members", members(one), tubes-1)
	}
	equal(t, "digest", twin.scheduler.Digest(), p.scheduler.Digest())
}

func BenchmarkPool(b *testing.B) {
	for _, members := range []int{100, 100_000} {
		p := newPoolRig(b, nil, all([]int{3, 1}, "high", "tenant-*"))
		s := p.scheduler
		s.SetJournal(nil)
		for i := range members {
			p.fill(2, fmt.Sprint("tenant-", i))
		}
		b.Run(fmt.Sprint("reserve+put+delete/", members), func(b *testing.B) {
			for b.Loop() {
				_, job := s.Reserve(p.worker, 0)
				id := job.ID
				p.putAt(1024, job.Tube)
				s.Delete(p.worker, id)
			}
		})
		b.Run(fmt.Sprint("stats/", members), func(b *testing.B) {
			for b.Loop() {
				stats, _ := s.TubeStats("all")
				s.AddMembers("all", &stats)
			}
		})
		b.Run(fmt.Sprint("new scope/", members), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				s.SetScope(p.worker, tube.Scope{Limited: true, Patterns: []string{fmt.Sprint("tenant-", i)}})
			}
		})
	}
}
