package tube_test

import (
	"math"
	"slices"
	"testing"

	"beanpole/tube"
)

// A shop is a rig with policies, and one client that uses and watches the tube a.
type shop struct {
	*rig
	t      *testing.T
	client *tube.Client
}

func newShop(t *testing.T, policies ...tube.Policy) *shop {
	t.Helper()
	s := &shop{rig: newRig(), t: t}
	s.setPolicies(policies)
	s.client = s.worker("a")
	return s
}

func (s *shop) worker(tubes ...string) *tube.Client {
	c := s.connect()
	s.scheduler.Use(c, tubes[0])
	for _, name := range tubes {
		s.scheduler.Watch(c, name)
	}
	return c
}

func (s *shop) restart() {
	s.rig = s.rig.restart(s.scheduler.Now())
	s.client = s.worker("a")
}

func (s *shop) wait(length tube.Time) { s.scheduler.Advance(s.scheduler.Now()+length, math.MaxInt) }

func (s *shop) put(body string) uint64 { return s.scheduler.Put(s.client, 0, 0, 60, []byte(body)) }

// expectReserve takes zero for no job.
func (s *shop) expectReserve(want uint64) {
	s.t.Helper()
	var got uint64
	if _, job := s.scheduler.Reserve(s.client, 0); job != nil {
		got = job.ID
	}
	equal(s.t, "reserved", got, want)
}

// fail reserves a job, which must be the next, and releases it.
func (s *shop) fail(id uint64) {
	s.t.Helper()
	s.expectReserve(id)
	equal(s.t, "released", s.scheduler.Release(s.client, id, 0, 0), true)
}

func (s *shop) expectJob(id uint64, in string, state tube.State) *tube.Job {
	s.t.Helper()
	job := s.scheduler.Describe(id)
	equal(s.t, "tube and state", job.Tube+" "+job.State.String(), in+" "+state.String())
	return job
}

func (s *shop) stats() tube.TubeStats {
	stats, _ := s.scheduler.TubeStats("a")
	return stats
}

func TestMatches(t *testing.T) {
	for pattern, names := range map[string][2][]string{ // those that fit, and those that don't
		"a":     {{"a"}, {"ab", "ba", "A"}},
		"*":     {{"a", "a/b"}, nil},
		"a*":    {{"a", "ab"}, {"ba"}},
		"*a":    {{"a", "aba"}, {"ab"}},
		"ab*ba": {{"abba", "ab.ba"}, {"aba"}},
		"*a*a*": {{"aa", "banana"}, {"bab"}},
		"a.(b)": {{"a.(b)"}, {"axb"}},
	} {
		for _, name := range slices.Concat(names[0], names[1]) {
			equal(t, pattern+" matches "+name, tube.Matches(pattern, name), slices.Contains(names[0], name))
		}
	}
}

func TestTheFirstMatchAppliesAndANamedTubeExists(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "named"}, tube.Policy{Match: "a*", MaxJobs: 1}, tube.Policy{Match: "*", MaxJobs: 2})
	equal(t, "policy", s.stats().Policy.Match, "a*")
	equalSlices(t, "tubes", slices.Collect(s.scheduler.Tubes()), []string{"default", "named", "a"})
	s.setPolicies(nil)
	equal(t, "policy", s.stats().Policy, nil)
	equalSlices(t, "tubes", slices.Collect(s.scheduler.Tubes()), []string{"default", "a"})
}

func TestEveryWayBackIsAnAttempt(t *testing.T) {
	for name, requeue := range map[string]func(*shop){
		"release":    func(s *shop) { s.scheduler.Release(s.client, 1, 0, 0) },
		"timeout":    func(s *shop) { s.wait(60 * second) },
		"disconnect": func(s *shop) { s.scheduler.Disconnect(s.client); s.client = s.worker("a") },
		"restart":    (*shop).restart,
	} {
		for _, end := range []struct {
			deadLetter, tube string
			state            tube.State
		}{{"", "a", tube.Buried}, {"failed", "failed", tube.Ready}} {
			t.Run(name+" "+end.tube, func(t *testing.T) {
				s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 2, DeadLetter: end.deadLetter})
				id := s.put("x")
				for range 2 {
					s.expectReserve(id)
					requeue(s)
				}
				s.expectJob(id, end.tube, end.state)
				s.restart()
				want := uint32(2)
				if name == "restart" {
					want = 0 // the server ended those reservations
				}
				equal(t, "reserves", s.expectJob(id, end.tube, end.state).Reserves, want)
			})
		}
	}
}

func TestAKickGrantsFreshAttempts(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 2})
	id := s.put("x")
	for round := range uint32(2) {
		s.fail(id)
		s.fail(id)
		equal(t, "reserves", s.expectJob(id, "a", tube.Buried).Reserves, 2*round+2)
		s.scheduler.KickJob(id)
	}
}

func TestADeadLetterCannotLoopButCanBeReturned(t *testing.T) {
	s := newShop(t,
		tube.Policy{Match: "a", MaxAttempts: 1, DeadLetter: "b"},
		tube.Policy{Match: "b", MaxAttempts: 2, DeadLetter: "a"})
	s.scheduler.Watch(s.client, "b")
	id := s.put("x")
	for range 3 {
		s.fail(id)
	}
	equal(t, "origin", s.expectJob(id, "b", tube.Buried).Origin, "a")
	equal(t, "dead letters", s.stats().DeadLetters, 1)
	s.restart()
	equal(t, "returned", s.scheduler.Return(id), true)
	equal(t, "returned twice", s.scheduler.Return(id), false)
	s.fail(id)
	s.expectJob(id, "b", tube.Ready)
}

func TestAFullOrUniqueTubeStillTakesDeadLetters(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 1, DeadLetter: "b"}, tube.Policy{Match: "b", MaxJobs: 1, Unique: true})
	for range 2 {
		id := s.put("x")
		s.fail(id)
		s.expectJob(id, "b", tube.Ready)
	}
}

func TestBackoffIsTheLeastDelay(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", Backoff: []tube.Time{second / 2, 10 * second}})
	id := s.put("x")
	s.expectReserve(id)
	for _, step := range []struct {
		asked uint32
		want  tube.Time
	}{{0, second / 2}, {0, 10 * second}, {9, 10 * second}, {11, 11 * second}} {
		s.scheduler.Release(s.client, id, 0, step.asked)
		s.restart()
		s.wait(step.want - 1)
		s.expectReserve(0)
		s.wait(1)
		s.expectReserve(id)
	}
}

func TestReleaseToBackGivesEachJobItsTurn(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", ReleaseToBack: true})
	a, b, c := s.put("a"), s.put("b"), s.put("c")
	for _, id := range []uint64{a, b, c, a, b, c} {
		s.fail(id)
		s.restart()
	}
}

func TestMaxJobsCountsEveryState(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxJobs: 2, Unique: true})
	buried, waiting := s.put("x"), s.put("y")
	s.expectReserve(buried)
	s.scheduler.Bury(s.client, buried, 0)
	equal(t, "one too many", s.put("z"), 0)
	equal(t, "a duplicate", s.put("y"), waiting)
	equal(t, "counters", s.stats().PolicyStats, tube.PolicyStats{Duplicates: 1, Overflows: 1})
	s.scheduler.Delete(s.client, buried)
	equal(t, "with room again", s.put("z"), 3)
}

func TestAKeyIsHeldOnlyWhileItsJobWaits(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "*", Unique: true})
	original := s.scheduler.Put(s.client, 0, 5, 60, []byte("x"))
	equal(t, "while delayed", s.put("x"), original)
	s.wait(5 * second)
	s.restart()
	equal(t, "while ready", s.put("x"), original)

	s.expectReserve(original)
	retry := s.put("x")
	equal(t, "while reserved", retry, original+1)
	s.scheduler.Delete(s.client, original)
	equal(t, "after the original has gone", s.put("x"), retry)

	s.expectReserve(retry)
	s.scheduler.Bury(s.client, retry, 0)
	equal(t, "while buried", s.put("x"), retry+1)
	s.scheduler.KickJob(retry)
	equal(t, "twins", s.stats().Jobs.ByState[tube.Ready], 2)
	equal(t, "in another tube", s.scheduler.Put(s.worker("b"), 0, 0, 60, []byte("x")), retry+2)
}

func TestUniqueByAField(t *testing.T) {
	for _, c := range []struct {
		first, second string
		same          bool
	}{
		{`{"uuid":1,"a":{"b":"x"}}`, `{"a": {"b": "x", "c": 0}, "uuid": 2}`, true},
		{`{"a":{"b":[1, {"c":2}]}}`, `{"a":{"b":[1,{"c": 2}]}}`, true},
		{`{"a":{"b":""}}`, `{"a":{"b":""}}`, true},
		{`{"a":{"b":"x y"}}`, `{"a":{"b":"xy"}}`, false},
		{`{"a":{"b":1}}`, `{"a":{"b":"1"}}`, true},
		{`{"a":{"b":1}}`, `{"a":{"b":"01"}}`, false},
		{`{"a":{"b":9007199254740992}}`, `{"a":{"b":9007199254740993}}`, false},
		{"{\"a\":{\"b\":\"\xfe\"}}", "{\"a\":{\"b\":\"\xff\"}}", false},
		{`{"a":{"b":1}}`, `{"a":{"B":1}}`, false},
		{`{"a":{"b":null}}`, `{"a":{"b":null}}`, false},
		{`{"a":{}}`, `{"a":{}}`, false},
		{`{"a":[1]}`, `{"a":[1]}`, false},
		{`{"a":{"b":1}`, `{"a":{"b":1}`, false},
		{``, ``, false},
	} {
		s := newShop(t, tube.Policy{Match: "a", UniqueBy: "a.b"})
		first := s.put(c.first)
		equal(t, c.first+" is the same as "+c.second, s.put(c.second) == first, c.same)
	}
}

func TestConcurrencyHoldsOnlyItsOwnTubeBack(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", Concurrency: 1})
	first, next := s.put("1"), s.put("2")
	s.expectReserve(first)
	equal(t, "gate", s.stats().Gate, tube.AtConcurrency)
	other := s.worker("b", "a")
	elsewhere := s.scheduler.Put(other, 99, 0, 60, nil)
	_, job := s.scheduler.Reserve(other, tube.Never)
	equal(t, "from the other tube", job.ID, elsewhere)
	s.scheduler.Reserve(other, tube.Never)
	s.expectWakes(t)
	s.scheduler.Delete(s.client, first)
	s.expectWakes(t, wake{other.ID(), tube.Granted, next})
}

func TestARateHoldsInEveryWindow(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", Rate: 2, Period: 10 * second})
	for range 4 {
		s.put("x")
	}
	s.expectReserve(1)
	s.wait(4 * second)
	s.expectReserve(2)
	for i, opens := range []tube.Time{10 * second, 14 * second} {
		equal(t, "gate", s.stats().Gate, tube.AtRate)
		s.scheduler.Reserve(s.client, tube.Never)
		s.advanceTo(opens - 1)
		s.expectWakes(t)
		s.advanceTo(opens)
		s.expectWakes(t, wake{s.client.ID(), tube.Granted, uint64(3 + i)})
	}
}

func TestAReserveJobBeforeARatesLateTimerStillOpensTheTube(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "0", Rate: 2, Period: 10 * second})
	s.client = s.worker("0")
	for _, body := range []string{"1", "2", "3", "4"} {
		s.put(body)
	}
	s.expectReserve(1)
	s.expectReserve(2)
	waiter := s.longWatcher(0)
	s.settle(waiter)
	s.scheduler.Reserve(waiter, tube.Never)
	s.scheduler.Advance(start+10*second, 0)
	equal(t, "the job asked for", s.scheduler.ReserveJob(s.client, 4).ID, 4)
	s.wait(0)
	s.expectWakes(t, wake{waiter.ID(), tube.Granted, 3})
}

func TestLeavingATubeDoesNotResetItsRate(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a*", Rate: 1, Period: 10 * second})
	s.expectReserve(s.put("x"))
	s.scheduler.Delete(s.client, 1)
	s.scheduler.Disconnect(s.client)
	equal(t, "gate", s.stats().Gate, tube.AtRate)
	s.wait(10 * second)
	equal(t, "the tube exists", s.scheduler.Exists("a"), false)
}

func TestNewPoliciesApplyToWhatIsThere(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", Concurrency: 1})
	first, next, last := s.put("1"), s.put("2"), s.put("3")
	s.expectReserve(first)
	s.scheduler.Reserve(s.client, tube.Never)
	s.setPolicies([]tube.Policy{{Match: "a", Unique: true}})
	s.expectWakes(t, wake{s.client.ID(), tube.Granted, next})
	equal(t, "a duplicate", s.put("3"), last)
}

func TestARestartTakesJobsBackOldestFirst(t *testing.T) {
	r := newRig()
	r.setPolicies([]tube.Policy{{Match: tube.DefaultTube, MaxAttempts: 1, DeadLetter: "failed"}})
	c := r.connect()
	for _, ttr := range []uint32{60, 2} {
		r.scheduler.ReserveJob(c, r.scheduler.Put(c, 0, 0, ttr, nil))
	}
	s := r.restart(start).scheduler
	c = s.Connect(1)
	s.Use(c, "failed")
	equal(t, "the first dead letter", s.First(c, tube.Ready).ID, 1)
}

func TestAListOfFieldsMustBeEqualInAll(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", UniqueBy: "a", UniqueByAlso: []string{"b"}})
	for i, body := range []string{`{"a":1,"b":2}`, `{"a":2,"b":1}`, `{"a":12}`, `{"b":12}`, `{"a":1}`, `{"a":1,"b":"02"}`, `{"c":1}`, `{"c":1}`} {
		equal(t, body, s.put(body), uint64(i+1))
	}
	equal(t, "with a field that is not listed", s.put(`{"c":3, "b":2, "a":1}`), 1)
	equal(t, "a copy of a job with one of the fields", s.put(`{"b":12}`), 4)
}
