package tube_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"beanpole/tube"
)

// poolSetups have their members written out, by entry, so that the test shares no rule with the scheduler.
var poolSetups = []struct {
	policies []tube.Policy
	pools    []tube.Pool
	members  map[string][][]string
}{
	{},
	{nil, []tube.Pool{all(nil, "h", "t*")}, map[string][][]string{"all": {{"h"}, {"t1", "t2", "t3", "all"}}}},
	{
		[]tube.Policy{{Match: "t1", Concurrency: 1}, {Match: "t2", Rate: 1, Period: tube.Second}, {Match: "h", MaxAttempts: 1, DeadLetter: "t3"}},
		[]tube.Pool{all(nil, "h", "t*"), {Name: "second", Tubes: []string{"t2", "*"}}},
		map[string][][]string{"all": {{"h"}, {"t1", "t2", "all"}}, "second": {{"t2"}, {"h", "t1", "second"}}},
	},
	{
		[]tube.Policy{{Match: "t*", Ordered: true, ExpireAfter: 5 * tube.Second}},
		[]tube.Pool{all([]int{2, 1}, "t*", "h")},
		map[string][][]string{"all": {{"h", "t1", "t2", "t3", "all"}}}, // with weights, none comes first
	},
}

// After each random command, a worker must have got a job exactly if a tube within its reach had one to
// give, and a copy that is restored now and then must have done the same.
func TestPoolsAgainstTheirMembers(t *testing.T) {
	names := []string{"h", "t1", "t2", "t3", "all", "second"}
	scopes := []tube.Scope{{}, {Limited: true, Patterns: []string{"t1", "h"}}, {Limited: true, Patterns: []string{"t*"}}}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		p, setup, granted := newPoolRig(t, nil), poolSetups[0], 0
		workers := []*tube.Client{p.worker, p.watcher("all"), p.watcher("second"), p.watcher("t1")}
		scopeOf := map[*tube.Client]tube.Scope{}
		twin := p.restored()
		both := func(do func(*poolRig)) { do(p); do(twin) }
		// due returns the tubes from which a worker may get its next job.
		due := func(c *tube.Client) []string {
			watched := slices.Collect(c.Watched())[0]
			entries := setup.members[watched]
			if entries == nil {
				entries = [][]string{{watched}}
			} else if stats, _ := p.scheduler.TubeStats(watched); stats.Gate == tube.Paused {
				return nil
			}
			for _, entry := range entries {
				open := slices.DeleteFunc(slices.Clone(entry), func(name string) bool {
					stats, _ := p.scheduler.TubeStats(name)
					allowed := name == watched || !scopeOf[c].Limited ||
						slices.ContainsFunc(scopeOf[c].Patterns, func(pattern string) bool { return tube.Matches(pattern, name) })
					return !allowed || stats.Gate != tube.Open || stats.Jobs.ByState[tube.Ready] == 0
				})
				if len(open) > 0 {
					return open
				}
			}
			return nil
		}
		for range 400 {
			c, name, n := workers[random.IntN(len(workers))], names[random.IntN(len(names))], random.IntN(60)
			switch action := random.IntN(16); {
			case action < 4:
				both(func(p *poolRig) { p.putAt(uint32(n%3), name) })
			case action < 5:
				both(func(p *poolRig) { p.scheduler.Pause(name, uint32(n%2)) })
			case action < 7:
				both(func(p *poolRig) { p.scheduler.Advance(p.scheduler.Now()+tube.Second/2, math.MaxInt) })
			case action < 8 && n < 20:
				setup = poolSetups[n%len(poolSetups)]
				both(func(p *poolRig) { p.scheduler.SetPolicies(setup.policies, setup.pools...) })
			case action < 8:
				scopeOf[c] = scopes[n%len(scopes)]
				both(func(p *poolRig) { p.scheduler.SetScope(p.scheduler.Client(c.ID()), scopeOf[c]) })
			case action < 9:
				twin = p.restored()
			case c.Waiting():
			case action < 13:
				want := due(c)
				_, job := p.scheduler.Reserve(c, tube.Time(n%2)*tube.Never)
				if (job == nil) != (want == nil) || job != nil && !slices.Contains(want, job.Tube) {
					t.Fatalf("seed %d: got %+v, want a job of %v", seed, job, want)
				}
				granted += min(1, len(want))
				twin.scheduler.Reserve(twin.scheduler.Client(c.ID()), tube.Time(n%2)*tube.Never)
			default:
				_, held := c.Held()
				for _, id := range slices.Sorted(held) {
					both(func(p *poolRig) {
						if own := p.scheduler.Client(c.ID()); n%4 == 0 {
							p.scheduler.Release(own, id, 0, 0)
						} else {
							p.scheduler.Delete(own, id)
						}
					})
				}
			}
			for _, c := range workers {
				if c.Waiting() && due(c) != nil {
					t.Fatalf("seed %d: client %d waits beside the jobs of %v", seed, c.ID(), due(c))
				}
			}
			expectSums(t, p, setup.members)
			twin.expectWakes(t, p.wakes...)
			p.wakes = nil
		}
		equal(t, "check", p.scheduler.Check(), nil)
		equal(t, "digest", twin.scheduler.Digest(), p.scheduler.Digest())
		equal(t, "jobs were granted", granted > 0, true)
	}
}

func expectSums(t *testing.T, p *poolRig, members map[string][][]string) {
	t.Helper()
	for pool, entries := range members {
		var got, want tube.TubeStats
		p.scheduler.AddMembers(pool, &got)
		for _, name := range slices.Concat(entries...) {
			stats, _ := p.scheduler.TubeStats(name)
			for state, n := range stats.Jobs.ByState {
				want.Jobs.ByState[state] += n
			}
			want.Jobs.Urgent += stats.Jobs.Urgent
		}
		expectServableSum(t, p, pool, slices.Concat(entries...))
		equal(t, "the jobs of "+pool, got.Jobs, want.Jobs)
	}
}
