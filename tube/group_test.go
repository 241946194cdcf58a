package tube_test

import (
	"iter"
	"slices"
	"strconv"
	"testing"

	"beanpole/tube"
)

var byKey = []string{"key"}

func keyed(key int) []byte { return []byte(`{"key":` + strconv.Itoa(key) + `}`) }

// putKeys puts a job for each key, and returns the last id.
func (s *shop) putKeys(keys ...int) (id uint64) {
	for _, key := range keys {
		id = s.put(string(keyed(key)))
	}
	return id
}

// expectReserves also expects a peek and the list to show each job first.
func (s *shop) expectReserves(want ...uint64) {
	s.t.Helper()
	for _, id := range want {
		if id != 0 {
			equal(s.t, "peeked", s.scheduler.First(s.client, tube.Ready).ID, id)
			equal(s.t, "listed first", ids(s.scheduler, "a")[0], id)
		}
		s.expectReserve(id)
	}
}

func (s *shop) delete(id uint64) {
	s.t.Helper()
	equal(s.t, "deleted", s.scheduler.Delete(s.client, id), true)
}

// waiter returns a new client that is waiting for a job of some tubes.
func (s *shop) waiter(tubes ...string) *tube.Client {
	s.t.Helper()
	c := s.worker(tubes...)
	outcome, _ := s.scheduler.Reserve(c, tube.Never)
	equal(s.t, "outcome", outcome, tube.Waiting)
	return c
}

func TestABacklogDoesNotStarveAnotherGroup(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey})
	s.putKeys(slices.Repeat([]int{1}, 1000)...)
	s.putKeys(2, 2, 2)
	s.expectReserves(1, 1001, 2, 1002, 3, 1003, 4, 5)
}

func TestPriorityComesBeforeTurns(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey})
	for _, job := range [][2]int{{1, 9}, {2, 5}, {2, 5}, {3, 5}, {2, 1}} { // key and priority
		s.scheduler.Put(s.client, uint32(job[1]), 0, 60, keyed(job[0]))
	}
	s.expectReserves(5, 4, 2, 3, 1, 0)
}

func TestJobsWithoutAKeyAreOneGroupAndAreCounted(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey})
	s.put("encrypted")
	s.put(`{"other":1}`)
	s.putKeys(1)
	stats := s.stats()
	equal(t, "groups, keyless jobs and puts", [...]int{stats.Groups, stats.KeylessJobs, int(stats.Keyless)}, [...]int{2, 2, 2})
	s.expectReserves(1, 3, 2)
}

func TestAWorkerWakesWhenAGroupOpens(t *testing.T) {
	for name, c := range map[string]struct {
		policy tube.Policy
		open   func(*shop)
	}{
		"a delete":  {tube.Policy{GroupConcurrency: 1}, func(s *shop) { s.delete(1) }},
		"a bury":    {tube.Policy{Ordered: true}, func(s *shop) { s.scheduler.Bury(s.client, 1, 0) }},
		"a reload":  {tube.Policy{GroupConcurrency: 1}, func(s *shop) { s.setPolicies(nil) }},
		"its rate":  {tube.Policy{GroupRate: 1, GroupPeriod: 2}, func(s *shop) { s.wait(1) }},
		"a failure": {tube.Policy{Ordered: true, MaxAttempts: 1, DeadLetter: "b"}, func(s *shop) { s.scheduler.Release(s.client, 1, 0, 0) }},
	} {
		t.Run(name, func(t *testing.T) {
			c.policy.Match, c.policy.GroupBy = "a", byKey
			s := newShop(t, c.policy)
			s.putKeys(1, 1, 2)
			s.expectReserves(1, 3, 0)
			equal(t, "gate", s.stats().Gate, tube.AtGroupLimits)
			worker := s.waiter("a")
			s.wait(1)
			s.expectWakes(t)
			c.open(s)
			s.expectWakes(t, wake{worker.ID(), tube.Granted, 2})
		})
	}
}

func TestATubesLimitsApplyOnTopOfItsGroups(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey, GroupConcurrency: 1, Concurrency: 2})
	s.putKeys(1, 1, 2, 3)
	s.expectReserves(1, 3, 0)
	equal(t, "gate", s.stats().Gate, tube.AtConcurrency)
	s.delete(3)
	s.expectReserves(4)
}

func TestReserveJobPassesAGroupsLimitButCounts(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey, GroupConcurrency: 1})
	s.putKeys(1, 1, 1)
	s.expectReserves(1)
	equal(t, "reserved", s.scheduler.ReserveJob(s.client, 3).ID, 3)
	s.delete(1)
	s.expectReserves(0)
	s.delete(3)
	s.expectReserves(2)
}

func TestAnOrderedJobStaysFirstThroughItsRetries(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", Ordered: true, ReleaseToBack: true, Backoff: []tube.Time{5 * tube.Second}})
	for _, priority := range []uint32{9, 5, 1} {
		s.scheduler.Put(s.client, priority, 0, 60, nil)
	}
	for _, fail := range []func(){
		func() { s.scheduler.Release(s.client, 1, 99, 0) },
		func() { s.wait(60 * tube.Second) },
		func() { s.scheduler.Disconnect(s.client); s.client = s.worker("a") },
		s.restart,
	} {
		s.expectReserves(1, 0)
		fail()
		s.expectReserves(0)
		equal(t, "gate", s.stats().Gate, tube.InOrder)
		s.wait(5 * tube.Second)
	}
	for id := range uint64(3) {
		s.expectReserves(id+1, 0)
		s.delete(id + 1)
	}
}

func TestADelayedJobHoldsOnlyThosePutAfterIt(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", Ordered: true})
	s.put("")
	s.scheduler.Put(s.client, 0, 9, 60, nil)
	s.put("")
	s.expectReserves(1)
	s.delete(1)
	worker := s.waiter("a")
	s.delete(2)
	s.expectWakes(t, wake{worker.ID(), tube.Granted, 3})
}

func TestAFullGroupTakesOnlyAWorkersRetry(t *testing.T) {
	for name, jobs := range map[string]int{"at its limit": 2, "far above a lowered limit": 9} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			last := s.putKeys(slices.Repeat([]int{1}, jobs)...)
			s.setPolicies([]tube.Policy{{Match: "a", GroupBy: byKey, GroupMaxJobs: 2}})
			equal(t, "a put", s.putKeys(1), 0)
			equal(t, "the full group", s.scheduler.FullGroup(s.client, s.scheduler.newJob("a", 0, 0, 60, keyed(1))), "1")
			for id := range uint64(3) {
				s.expectReserves(id + 1)
				equal(t, "a retry", s.putKeys(1), last+id+1)
				equal(t, "a second retry", s.putKeys(1), 0)
				s.delete(id + 1)
			}

			s.expectReserves(4)
			equal(t, "a retry", s.putKeys(1), last+4)
			s.scheduler.Release(s.client, 4, 0, 0)
			s.expectReserves(4)
			equal(t, "a retry by a worker that deletes nothing", s.putKeys(1), 0)
			equal(t, "a put to another group", s.putKeys(2), last+5)
		})
	}
}

func TestARestartKeepsGroupsAndForgetsRates(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey, GroupRate: 1, GroupPeriod: 60 * tube.Second})
	s.putKeys(1, 1, 1, 2)
	s.expectReserves(1)
	s.delete(1)
	s.restart()
	s.expectReserves(2, 4, 0)
}

func TestManyRateWindowsEndInTurnThroughASnapshot(t *testing.T) {
	const groups = 2500
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey, GroupRate: 1, GroupPeriod: groups})
	for key := range groups {
		s.expectReserve(s.putKeys(key, key) - 1)
		s.wait(1)
		if key%1000 == 999 {
			s.scheduler = s.restore(t, write(t, s.scheduler.Snapshot(), func() {}), s.scheduler.Digest())
			s.client = s.scheduler.Client(s.client.ID())
		}
	}
	for key := range uint64(groups) {
		s.expectReserve(2*key + 2)
		s.expectReserve(0)
		s.wait(1)
	}
	s.expectEmptying(t, s.client)
}

func TestALargeTubeRegroupsInSlices(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", Concurrency: 1})
	s.putKeys(slices.Repeat([]int{1}, 3000)...)
	s.expectReserves(1)
	worker := s.waiter("a")
	s.setPolicies([]tube.Policy{{Match: "a", GroupBy: byKey, GroupConcurrency: 1}})
	other := s.putKeys(2)
	for range 19 {
		s.scheduler.Advance(start, 100)
		equal(t, "gate", s.stats().Gate, tube.Regrouping)
	}
	s.expectWakes(t)
	s.scheduler.Advance(start, 100)
	s.expectWakes(t, wake{worker.ID(), tube.Granted, other})
}

func TestANewLimitOfJobsHoldsNoWorkerUp(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey, GroupMaxJobs: 3000})
	s.putKeys(slices.Repeat([]int{1}, 3000)...)
	s.setPolicies([]tube.Policy{{Match: "a", GroupBy: byKey, GroupMaxJobs: 3001}})
	equal(t, "gate", s.stats().Gate, tube.Open)
	equal(t, "the last that fits, and the next", [...]uint64{s.putKeys(1), s.putKeys(1)}, [...]uint64{3001, 0})
}

func TestALongListHasEachJobOnce(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey})
	s.putKeys(slices.Repeat([]int{1}, 10_000)...)
	last := s.putKeys(2, 2)
	listed := readPages(3400, func(from tube.Cursor) iter.Seq2[tube.Cursor, *tube.Job] {
		return s.scheduler.Jobs("a", tube.Ready, from)
	})
	equalSlices(t, "the first", listed[:5], []uint64{1, last - 1, 2, last, 3})
	equal(t, "length", len(listed), int(last))
	slices.Sort(listed)
	equal(t, "different jobs", len(slices.Compact(listed)), int(last))
}

func TestASnapshotKeepsItsMomentWhileJobsRegroup(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: []string{"other"}})
	for i := range 6000 {
		s.putKeys(i % 700)
	}
	s.setPolicies([]tube.Policy{{Match: "a", GroupBy: byKey, GroupRate: 1, GroupPeriod: 1, ExpireAfter: tube.Second}})
	step := func(s *host) {
		s.Advance(s.Now()+tube.Second/4, 3000)
		for range 50 {
			s.Reserve(s.Client(1), 0)
		}
	}
	digest, steps := s.scheduler.Digest(), 0
	data := write(t, s.scheduler.Snapshot(), func() { step(s.scheduler); steps++ })
	equal(t, "jobs were reserved, and expired", s.stats().Jobs.ByState[tube.Reserved] > 0 && s.stats().Expired > 0, true)
	restored := s.restore(t, data, digest)
	for range steps {
		step(restored)
	}
	equal(t, "digest", restored.Digest(), s.scheduler.Digest())
	s.expectEmptying(t, s.client)
}
