package tube_test

import (
	"flag"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"beanpole/tube"
)

// TestMain sets defaults that the command line can override, as in
// go test ./tube -rapid.seed=0 -rapid.checks=10000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "120", "steps": "150", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// Values are few, so that ties and clashes are common.
var (
	tubeNames    = rapid.SampledFrom([]string{tube.DefaultTube, "a", "b"})
	priorities   = rapid.SampledFrom([]uint32{0, 1, 1023, 1024, math.MaxUint32})
	delays       = rapid.SampledFrom([]uint32{0, 0, 1, 2, 10})
	ttrs         = rapid.SampledFrom([]uint32{10, 2, 1, 0, 60})
	bodySizes    = rapid.SampledFrom([]int{0, 3, 4, 5, 9000})
	commonBodies = rapid.SampledFrom([]string{`{"key":1}`, `{"key":1,"uuid":2}`, `{"key":2}`, `{}`, `{"key":3,"uuid":2}`})
	ticks        = rapid.SampledFrom([]tube.Time{1, tube.Second - 1, tube.Second, 3 * tube.Second, 20 * tube.Second})
)

// These take turns: rapid names a generator lazily, and reads the name unguarded.
func TestSchedulerAgreesWithTheModel(t *testing.T) {
	t.Run("without policies", func(t *testing.T) { checkAgainstModel(t) })
	t.Run("with policies", func(t *testing.T) { checkAgainstModel(t, (*pair).addPolicyActions) })
	t.Run("with shared lists", func(t *testing.T) { checkAgainstModel(t, (*pair).addPolicyActions, (*pair).shareLists) })
	t.Run("through snapshots", func(t *testing.T) {
		checkAgainstModel(t, (*pair).addPolicyActions, (*pair).addSnapshotActions)
	})
	t.Run("with late keys", func(t *testing.T) {
		checkAgainstModel(t, (*pair).addPolicyActions, (*pair).addSnapshotActions, (*pair).delayKeys, (*pair).shareLists)
	})
	t.Run("with unconfirmed reservations", func(t *testing.T) {
		checkAgainstModel(t, (*pair).addPolicyActions, (*pair).addSnapshotActions, (*pair).postponeReservations)
	})
	t.Run("with busy groups", func(t *testing.T) {
		checkAgainstModel(t, (*pair).addPolicyActions, (*pair).favourGroups, (*pair).shareLists)
	})
}

func checkAgainstModel(t *testing.T, more ...func(*pair, map[string]func(*rapid.T))) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		p := newPair()
		for range 3 {
			p.connect()
		}
		actions := map[string]func(*rapid.T){"": p.compare}
		p.addClientActions(actions)
		p.addJobActions(actions)
		p.addOperatorActions(actions)
		for _, add := range more {
			add(p, actions)
		}
		if setPolicies := actions["set policies"]; setPolicies != nil {
			setPolicies(t)
		}
		t.Repeat(actions)
		p.compareAfterRestart(t)
	})
}

func (p *pair) addClientActions(actions map[string]func(*rapid.T)) {
	m := p.model
	actions["connect"] = func(t *rapid.T) {
		if len(m.clients) >= 5 {
			t.Skip("enough clients")
		}
		p.connect()
	}
	actions["disconnect"] = func(t *rapid.T) {
		c, mc := p.drawClient(t, m.clients)
		p.scheduler.Disconnect(c)
		m.disconnect(mc)
	}
	actions["interrupt"] = func(t *rapid.T) {
		c, mc := p.drawClient(t, m.clients)
		p.scheduler.Interrupt(c)
		m.interrupt(mc)
	}
	actions["suspend"] = func(t *rapid.T) {
		c, mc := p.drawClient(t, m.clients)
		suspended := rapid.SampledFrom([]bool{false, false, true}).Draw(t, "suspended")
		p.scheduler.SetSuspended(c, suspended)
		m.setSuspended(mc, suspended)
	}
	actions["use"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		name := tubeNames.Draw(t, "tube")
		p.scheduler.Use(c, name)
		m.use(mc, name)
	})
	actions["watch"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		name := tubeNames.Draw(t, "tube")
		equal(t, "watching", p.scheduler.Watch(c, name), m.watch(mc, name))
	})
	actions["ignore"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		name := tubeNames.Draw(t, "tube")
		n, ok := p.scheduler.Ignore(c, name)
		equal(t, "ignored", ok, m.ignore(mc, name))
		equal(t, "watching", n, len(mc.watched))
	})
	actions["pause"] = func(t *rapid.T) {
		name, length := tubeNames.Draw(t, "tube"), delays.Draw(t, "length")
		equal(t, "paused", p.scheduler.Pause(name, length), m.pause(name, length))
	}
	actions["advance"] = func(t *rapid.T) {
		now := m.now + ticks.Draw(t, "tick")
		p.scheduler.Advance(now, math.MaxInt)
		m.advance(now)
	}
}

func (p *pair) addJobActions(actions map[string]func(*rapid.T)) {
	m := p.model
	actions["put"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		priority, delay, ttr := priorities.Draw(t, "priority"), delays.Draw(t, "delay"), ttrs.Draw(t, "ttr")
		size := bodySizes.Draw(t, "size")
		body := strings.Repeat(strconv.FormatUint(m.puts, 10)+" ", size)[:size]
		if len(m.policies) > 0 && rapid.IntRange(0, 3).Draw(t, "has a key") < 3 {
			body = commonBodies.Draw(t, "body")
		}
		equal(t, "the group is full", p.scheduler.FullGroup(c, p.scheduler.newJob(mc.used, 0, 0, 0, []byte(body))) != "", m.groupFull(mc.used, body))
		equal(t, "the body is too large", c.ExceedsMaxBytes(len(body)), m.exceedsBytes(mc.used, body))
		id := p.scheduler.Put(c, priority, delay, ttr, []byte(body))
		if want := m.put(mc, priority, delay, ttr, body); !slices.Contains(want, id) {
			t.Fatalf("put gave %d, want one of %d", id, want)
		}
	})
	actions["reserve"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		until := tube.Never
		if rapid.Bool().Draw(t, "with timeout") {
			until = m.after(delays.Draw(t, "timeout"))
		}
		outcome, job := p.scheduler.Reserve(c, until)
		wantOutcome, wantJob := m.reserve(mc, until)
		equal(t, "outcome", outcome, wantOutcome)
		p.sameJob(t, job, wantJob)
	})
	actions["reserve-job"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		id := p.drawID(t, nil)
		p.sameJob(t, p.scheduler.ReserveJob(c, id), m.reserveJob(mc, id))
	})
	actions["delete"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		id := p.drawID(t, mc)
		equal(t, "deleted", p.scheduler.Delete(c, id), m.delete(mc, id))
	})
	actions["touch"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		id := p.drawID(t, mc)
		equal(t, "touched", p.scheduler.Touch(c, id), m.touch(mc, id))
	})
	actions["release"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		id, priority, delay := p.drawID(t, mc), priorities.Draw(t, "priority"), delays.Draw(t, "delay")
		equal(t, "released", p.scheduler.Release(c, id, priority, delay), m.release(mc, id, priority, delay))
	})
	actions["bury"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		id, priority := p.drawID(t, mc), priorities.Draw(t, "priority")
		equal(t, "buried", p.scheduler.Bury(c, id, priority), m.bury(mc, id, priority))
	})
	actions["kick"] = p.command(func(t *rapid.T, c *tube.Client, mc *modelClient) {
		bound := rapid.IntRange(0, 3).Draw(t, "bound")
		sweep := p.scheduler.Kick(c, uint32(bound))
		equal(t, "ended", p.scheduler.Step(&sweep, math.MaxInt), true)
		equal(t, "kicked", sweep.Count(), m.kick(mc, bound))
	})
	actions["move"] = func(t *rapid.T) {
		id, to := p.drawID(t, nil), tubeNames.Draw(t, "to")
		equal(t, "moved", p.scheduler.Move(id, to), m.move(id, to))
	}
	actions["kick-job"] = func(t *rapid.T) {
		id := p.drawID(t, nil)
		equal(t, "kicked", p.scheduler.KickJob(id), m.kickJob(id))
	}
}

var limits = rapid.SampledFrom([]int{0, 1, 2, 0})

var groupPolicies = rapid.Custom(func(t *rapid.T) tube.Policy {
	return tube.Policy{
		Match:            rapid.SampledFrom([]string{"*", tube.DefaultTube, "a", "b"}).Draw(t, "match"),
		GroupBy:          rapid.SampledFrom([][]string{{"key"}, nil, {"key", "uuid"}, {"uuid"}}).Draw(t, "group by"),
		GroupConcurrency: limits.Draw(t, "group concurrency"),
		GroupRate:        limits.Draw(t, "group rate"),
		GroupPeriod:      ticks.Draw(t, "group period"),
		GroupMaxJobs:     2 * limits.Draw(t, "group max jobs"),
		NamedGroups:      namedGroups.Draw(t, "named groups"),
		Ordered:          rapid.SampledFrom([]bool{false, true, false}).Draw(t, "ordered"),
		ExpireAfter:      rapid.SampledFrom([]tube.Time{0, 21, 3, 1, 0}).Draw(t, "expire after") * tube.Second,
		ExpireTo:         rapid.SampledFrom([]string{"a", "", "b", tube.DefaultTube}).Draw(t, "expire to"),
	}
})

var policies = rapid.Custom(func(t *rapid.T) tube.Policy {
	p := groupPolicies.Draw(t, "groups and expiry")
	if rapid.Bool().Draw(t, "neither") {
		p = tube.Policy{Match: p.Match}
	}
	p.MaxAttempts = uint16(rapid.SampledFrom([]int{1, 2, 0, 3}).Draw(t, "max attempts"))
	p.DeadLetter = rapid.SampledFrom([]string{"a", "", "b", tube.DefaultTube}).Draw(t, "dead letter")
	p.Backoff = rapid.SliceOfN(ticks, 1, 2).Draw(t, "backoff")
	p.ReleaseToBack = rapid.Bool().Draw(t, "release to back")
	p.Unique = rapid.Bool().Draw(t, "unique")
	p.UniqueBy = rapid.SampledFrom([]string{"", "key"}).Draw(t, "unique by")
	p.Concurrency = limits.Draw(t, "concurrency")
	p.Rate, p.Period = limits.Draw(t, "rate"), ticks.Draw(t, "period")
	p.MaxJobs = 3 * limits.Draw(t, "max jobs")
	p.MaxBytes = 40 * int64(limits.Draw(t, "max bytes"))
	return p
})

func (p *pair) addPolicyActions(actions map[string]func(*rapid.T)) {
	m := p.model
	actions["set policies"] = func(t *rapid.T) {
		drawn := rapid.SliceOfN(p.drawnPolicies, 1, 3).Draw(t, "policies")
		for i := range drawn {
			if rapid.Bool().Draw(t, "no backoff") {
				drawn[i].Backoff = nil
			}
		}
		p.setPolicies(drawn)
		m.setPolicies(drawn)
	}
	actions["return"] = func(t *rapid.T) {
		id := p.drawID(t, nil)
		equal(t, "returned", p.scheduler.Return(id), m.returnToOrigin(id))
	}
	actions["run"] = func(t *rapid.T) {
		name, body := tubeNames.Draw(t, "tube"), []byte(commonBodies.Draw(t, "body"))
		job := p.scheduler.newJob(name, priorities.Draw(t, "priority"), 0, ttrs.Draw(t, "ttr"), body)
		run := &tube.Run{Schedule: scheduleName, At: m.now, Tube: name, Job: *job}
		p.scheduler.Fire(run)
		m.run(run)
	}
}

// favourGroups lets groups fill up and take turns, by more puts and reserves, and no
// limits on whole tubes.
func (p *pair) favourGroups(actions map[string]func(*rapid.T)) {
	p.drawnPolicies = groupPolicies
	for i := range 4 {
		actions["put"+strconv.Itoa(i)], actions["reserve"+strconv.Itoa(i/2)] = actions["put"], actions["reserve"]
	}
}

func (p *pair) shareLists(map[string]func(*rapid.T)) {
	p.scheduler.ShareListsEarly()
	for _, mc := range p.model.clients {
		p.scheduler.Watch(p.scheduler.Client(mc.id), "a")
		p.model.watch(mc, "a")
	}
}

// addSnapshotActions lets other actions fall between a snapshot's beginning and
// its writing, and lets a restored copy take the original's place.
func (p *pair) addSnapshotActions(actions map[string]func(*rapid.T)) {
	begin := func() { p.digest, p.snapshot = p.scheduler.Digest(), p.scheduler.Snapshot() }
	end := func(t *rapid.T) *host {
		data := write(t, p.snapshot, func() {})
		p.snapshot = nil
		return p.restore(t, data, p.digest)
	}
	actions["snapshot"] = func(t *rapid.T) {
		switch {
		case p.snapshot != nil:
			end(t)
		case rapid.Bool().Draw(t, "go on with the copy"):
			begin()
			p.scheduler, p.restored = end(t), true
		default:
			begin()
		}
	}
}

// command makes an action of something that only a client with no reserve under way may do.
func (p *pair) command(run func(*rapid.T, *tube.Client, *modelClient)) func(*rapid.T) {
	return func(t *rapid.T) {
		m := p.model
		c, mc := p.drawClient(t, filter(m.clients, func(c *modelClient) bool { return !slices.Contains(m.waiters, c) && c.unconfirmed == 0 }))
		run(t, c, mc)
	}
}

func (p *pair) drawClient(t *rapid.T, from []*modelClient) (*tube.Client, *modelClient) {
	if len(from) == 0 {
		t.Skip("no client is free")
	}
	mc := from[rapid.IntRange(0, len(from)-1).Draw(t, "client")]
	return p.scheduler.Client(mc.id), mc
}

// drawID favours the jobs that a client holds, but may name any job, or none.
func (p *pair) drawID(t *rapid.T, holder *modelClient) uint64 {
	var ids []uint64
	for _, j := range slices.Concat(slices.Repeat(p.model.heldBy(holder), 5), p.model.jobs) {
		ids = append(ids, j.ID)
	}
	return rapid.SampledFrom(append(ids, p.model.puts, 0)).Draw(t, "id")
}
