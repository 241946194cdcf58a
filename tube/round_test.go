package tube_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"beanpole/tube"
)

const blockFor = 5 * tube.Second

// A roundRig has a producer, and workers that behave as Laravel's do.
type roundRig struct {
	*rig
	t        *testing.T
	producer *tube.Client
}

func newRoundRig(t *testing.T, policies ...tube.Policy) *roundRig {
	r := &roundRig{rig: newRig(), t: t}
	r.setPolicies(policies)
	r.producer = r.connect()
	t.Cleanup(r.check)
	return r
}

func (r *roundRig) check() {
	r.t.Helper()
	equal(r.t, "check", errors.Join(r.scheduler.Check(), r.scheduler.CheckRounds()), nil)
}

func (r *roundRig) put(name string, delay uint32) uint64 {
	r.scheduler.Use(r.producer, name)
	defer r.scheduler.Use(r.producer, tube.DefaultTube)
	return r.scheduler.Put(r.producer, 0, delay, 60, []byte("x"))
}

func (r *roundRig) watchOnly(c *tube.Client, name string) {
	r.scheduler.Watch(c, name)
	for _, other := range slices.Collect(c.Watched()) {
		if other != name {
			r.scheduler.Ignore(c, other)
		}
	}
}

// visit deletes the job that it gets.
func (r *roundRig) visit(c *tube.Client, name string, timeout tube.Time) tube.Outcome {
	r.watchOnly(c, name)
	outcome, job := r.scheduler.Visit(c, r.scheduler.Now()+timeout)
	if job != nil {
		r.scheduler.Delete(c, job.ID)
	}
	return outcome
}

func (r *roundRig) expectVisit(c *tube.Client, name string, want tube.Outcome) {
	r.t.Helper()
	equal(r.t, "the visit of "+name, r.visit(c, name, blockFor), want)
}

// poller has polled the tubes once.
func (r *roundRig) poller(names ...string) *tube.Client {
	c := r.connect()
	for _, name := range names {
		r.visit(c, name, 0)
	}
	return c
}

// waiter has been round the tubes, and waits on the first.
func (r *roundRig) waiter(names ...string) *tube.Client {
	r.t.Helper()
	c := r.poller(names...)
	r.expectVisit(c, names[0], tube.Waiting)
	return c
}

func (r *roundRig) expectSentOn(clients ...*tube.Client) {
	r.t.Helper()
	var want []wake
	for _, c := range clients {
		want = append(want, wake{client: c.ID(), outcome: tube.TimedOut})
	}
	r.expectWakes(r.t, want...)
}

func (r *roundRig) expectTubes(c *tube.Client, want string) {
	r.t.Helper()
	equal(r.t, "the worker's tubes", strings.Join(slices.Collect(c.WorksOn()), " "), want)
}

func TestARoundIsKnownAtTheFirstReturn(t *testing.T) {
	r := newRoundRig(t)
	c := r.poller("a", "b")
	r.put("a", 0)
	r.put("a", 0)
	r.expectVisit(c, "c", tube.Waiting)
	r.expectTubes(c, "c")
	equal(t, "b exists", r.scheduler.Exists("b"), false)

	r.scheduler.Interrupt(c)
	r.expectVisit(c, "a", tube.Granted)
	r.expectVisit(c, "b", tube.TimedOut)
	r.expectVisit(c, "a", tube.Granted)
	r.expectVisit(c, "a", tube.Waiting)
	r.expectTubes(c, "a b c")
	equalSlices(t, "watched", slices.Collect(c.Watched()), []string{"a"})
	for _, name := range []string{"a", "b", "c"} {
		stats, _ := r.scheduler.TubeStats(name)
		equal(t, name+" watching and waiting", [2]int{stats.Watching, stats.Waiting}, [2]int{1, 1})
	}
	r.scheduler.Disconnect(c)
	equalSlices(t, "tubes", slices.Collect(r.scheduler.Tubes()), []string{tube.DefaultTube})
}

func TestOneJobWakesOneVisitor(t *testing.T) {
	for name, test := range map[string]struct {
		act      func(*roundRig, *tube.Client)
		passesOn bool
	}{
		"comes": {func(r *roundRig, c *tube.Client) { r.expectVisit(c, "c", tube.Granted); r.advanceTo(tube.Second) }, false},
		"is under way": {func(r *roundRig, c *tube.Client) {
			r.expectVisit(c, "b", tube.TimedOut)
			r.advanceTo(tube.ClaimTime - 1)
		}, false},
		"sleeps":       {func(r *roundRig, _ *tube.Client) { r.advanceTo(tube.ClaimTime) }, true},
		"leaves":       {func(r *roundRig, c *tube.Client) { r.scheduler.Disconnect(c) }, true},
		"is suspended": {func(r *roundRig, c *tube.Client) { r.scheduler.SetSuspended(c, true) }, true},
		"settles down": {func(r *roundRig, c *tube.Client) { r.scheduler.Visit(c, tube.Never) }, true},
		"takes another": {func(r *roundRig, c *tube.Client) {
			r.put("d", 0)
			r.expectVisit(c, "d", tube.Granted)
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoundRig(t)
			first, second := r.waiter("a", "b", "c"), r.waiter("a", "b", "c")
			r.waiter("a", "b", "c")
			r.put("c", 0)
			r.expectSentOn(first)
			if test.act(r, first); test.passesOn {
				r.expectSentOn(second)
			}
			r.expectSentOn()
		})
	}
}

func TestATubeWakesAsManyVisitorsAsItHasJobsToGive(t *testing.T) {
	for name, woken := range map[string]int{"plain": 2, "limited": 1} {
		r := newRoundRig(t, tube.Policy{Match: "limited", Concurrency: 1})
		workers := []*tube.Client{r.waiter("a", name), r.waiter("a", name), r.waiter("a", name)}
		r.put(name, 1)
		r.put(name, 1)
		r.advanceTo(tube.Second)
		r.expectSentOn(workers[:woken]...)
	}
}

func TestThoseWhoWaitOnATubeComeBeforeItsVisitors(t *testing.T) {
	r := newRoundRig(t)
	onA, onB := r.waiter("a", "b"), r.waiter("b", "a")
	id := r.put("b", 0)
	r.expectWakes(t, wake{onB.ID(), tube.Granted, id})

	r.put("b", 1)
	id = r.put("a", 1)
	r.advanceTo(tube.Second)
	r.expectWakes(t, wake{onA.ID(), tube.Granted, id})
}

func TestATubeThatIsHeldBackWakesNoVisitorUntilItOpens(t *testing.T) {
	for name, holdBack := range map[string]func(*roundRig, *tube.Client) (open func()){
		"paused": func(r *roundRig, _ *tube.Client) func() {
			r.scheduler.Pause("b", 1)
			return func() { r.advanceTo(tube.Second) }
		},
		"at a limit": func(r *roundRig, _ *tube.Client) func() {
			id := r.put("b", 9)
			r.scheduler.ReserveJob(r.producer, id)
			return func() { r.scheduler.Delete(r.producer, id) }
		},
		"barred": func(r *roundRig, c *tube.Client) func() {
			r.scheduler.Bar(c, func(name string) bool { return name == "b" })
			return func() { r.scheduler.Bar(c, func(string) bool { return false }) }
		},
		"suspended": func(r *roundRig, c *tube.Client) func() {
			r.scheduler.SetSuspended(c, true)
			return func() { r.scheduler.SetSuspended(c, false) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoundRig(t, tube.Policy{Match: "b", Concurrency: 1})
			c := r.waiter("a", "b")
			open := holdBack(r, c)
			r.put("b", 0)
			r.expectSentOn()
			r.scheduler.Interrupt(c)
			r.expectSentOn(c)
			r.expectVisit(c, "a", tube.Waiting)
			open()
			r.expectSentOn(c)
		})
	}
}

func TestABacklogKeepsTheLaterTubesInTheRound(t *testing.T) {
	r := newRoundRig(t)
	c := r.poller("a", "b", "c", "a")
	for range 100 {
		r.put("b", 0)
		r.expectVisit(c, "a", tube.TimedOut)
		r.expectVisit(c, "b", tube.Granted)
	}
	r.expectTubes(c, "a b c")
}

func TestShuffledTubesStayInTheRound(t *testing.T) {
	r := newRoundRig(t)
	c := r.poller("a", "b", "c", "c", "b")
	r.expectTubes(c, "a b c")
}

func TestATubeThatIsNoLongerVisitedIsForgotten(t *testing.T) {
	r := newRoundRig(t)
	c := r.poller("a", "b")
	r.put("b", 0)
	for range 3 {
		r.expectVisit(c, "a", tube.TimedOut)
	}
	r.expectVisit(c, "a", tube.Waiting)
	r.expectTubes(c, "a")
}

func TestARoundIsBounded(t *testing.T) {
	r := newRoundRig(t)
	c := r.poller("a", "b", "a")
	for i := range 3 * tube.MaxRound {
		r.visit(c, fmt.Sprint("t", i), 0)
	}
	equal(t, "tubes beside the default", r.scheduler.TubeCount()-1, tube.MaxRound)
}

func TestOtherReservesAreNeverCutShort(t *testing.T) {
	r := newRoundRig(t)
	plain, wide := r.poller("a", "b", "a"), r.poller("a", "b", "a")
	r.put("b", 0)
	r.scheduler.Watch(wide, "c")
	for c, until := range map[*tube.Client]tube.Time{plain: tube.Never, wide: start + blockFor} {
		outcome, _ := r.scheduler.Visit(c, until)
		equal(t, "outcome", outcome, tube.Waiting)
	}
	r.put("b", 0)
	r.expectSentOn()
}

func TestRoundsWaitForTheThirdLevel(t *testing.T) {
	r := newRoundRig(t)
	r.scheduler.SetLevel(2)
	r.waiter("a", "b")
	equal(t, "b exists", r.scheduler.Exists("b"), false)
	r.put("b", 0)
	r.expectSentOn()
}

func TestAVisitAllocatesNothing(t *testing.T) {
	r := newRoundRig(t)
	c := r.poller("a")
	equal(t, "allocations", testing.AllocsPerRun(10, func() { r.scheduler.Visit(c, 0) }), 0)
}

// One of two schedulers is replaced by its snapshot again and again.
func TestRoundsOutlastASnapshot(t *testing.T) {
	limited := tube.Policy{Match: "c", Rate: 1, Period: tube.Second}
	kept, copied := newRoundRig(t, limited), newRoundRig(t, limited)
	sentOn := 0
	for step := range uint64(2000) {
		for _, r := range []*roundRig{kept, copied} {
			r.act(rand.New(rand.NewPCG(step, 0)))
			r.check()
		}
		if step%7 == 0 {
			copied.restore()
		}
		for _, w := range kept.wakes {
			if w.outcome == tube.TimedOut {
				sentOn++
			}
		}
		copied.expectWakes(t, kept.wakes...)
		kept.wakes = nil
		equal(t, "digest", copied.scheduler.Digest(), kept.scheduler.Digest())
		equal(t, "next alarm", copied.scheduler.NextAlarm(), kept.scheduler.NextAlarm())
	}
	equal(t, fmt.Sprint(sentOn, " wakes are many"), sentOn > 30, true)
}

func (r *roundRig) restore() {
	config := r.config()
	data := write(r.t, r.scheduler.Snapshot(), func() {})
	s, err := tube.Restore(bytes.NewReader(data.Bytes()), config)
	equal(r.t, "restore", err, nil)
	r.scheduler, r.producer = hostOf(s, config), s.Client(r.producer.ID())
}

// act does one random thing. No wait lasts until its timeout.
func (r *roundRig) act(random *rand.Rand) {
	s, id, name := r.scheduler, 2+random.Uint64N(6), string(rune('a'+random.IntN(6)))
	switch c, n := s.Client(id), random.IntN(100); {
	case c == nil:
		s.Connect(id)
	case n < 1:
		s.Disconnect(c)
	case n < 3:
		s.Bar(c, func(other string) bool { return other == name && n == 1 })
	case n < 6:
		s.SetSuspended(c, n == 3)
	case n < 8:
		s.Pause(name, uint32(n-6))
	case n < 16:
		s.Advance(s.Now()+tube.Time(random.Int64N(int64(2*tube.ClaimTime))), math.MaxInt)
	case n < 26:
		r.put(name, uint32(n/25))
	case c.Waiting():
		if n < 50 {
			s.Interrupt(c)
			r.wakes = nil // so that every TimedOut is for a job
		}
	default:
		_, held := c.Held()
		for _, job := range slices.Sorted(held) {
			s.Delete(c, job)
		}
		r.visit(c, name, tube.Time(n%3)*3600*tube.Second)
	}
}
