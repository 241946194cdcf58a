package tube_test

import (
	"slices"
	"strconv"
	"testing"

	"beanpole/tube"
)

var keyedTubes = []tube.Policy{{Match: "*", GroupBy: byKey, UniqueBy: "key"}}

func TestARestartReadsNoKeyAgain(t *testing.T) {
	s := newShop(t)
	s.putKeys(1, 2)
	s.setPolicies(keyedTubes)
	s.putKeys(3)
	s.scheduler.Move(2, "b")
	equal(t, "bodies read after the reload", s.scheduler.read, 2)
	s.restart()
	s.wait(0)
	equal(t, "duplicates", [...]uint64{s.putKeys(1), s.putKeys(3)}, [...]uint64{1, 3})
	equal(t, "the group of the moved job", s.scheduler.Describe(2).Group, "2")
	equal(t, "bodies read after the restart", s.scheduler.read, 0)
}

func TestAGuessOpensTheTubeButIsNotRecorded(t *testing.T) {
	s := newShop(t)
	s.putKeys(1)
	s.scheduler.SetPolicies(keyedTubes)
	s.policies = keyedTubes
	s.expectReserve(0)
	s.scheduler.SetKeys(1, new(keysOf(nil, s.scheduler.KeyRules("a"))), true)
	s.expectReserve(1)
	s.restart()
	equalSlices(t, "keyless jobs", s.scheduler.allKeyless(), []uint64{1})
}

func TestASearchForKeylessJobsIsBoundedAndFull(t *testing.T) {
	const jobs, step = 12_000, 4096
	for _, tubes := range []int{1, jobs} {
		s := newShop(t)
		for i := range jobs {
			s.scheduler.Use(s.client, strconv.Itoa(i%tubes))
			s.putKeys(i)
		}
		s.scheduler.SetPolicies([]tube.Policy{{Match: "*", UniqueBy: "key"}})
		searches := 0
		for read := 0; s.scheduler.readSomeKeys(); searches, read = searches+1, s.scheduler.read {
			equal(t, "a search keeps to its step", s.scheduler.read-read <= 2*step, true)
		}
		equal(t, "bodies read", s.scheduler.read, jobs)
		equal(t, "each search serves many tubes", searches <= 4*jobs/step, true)
	}
}

func TestTubesTakeTurnsToGetTheirKeys(t *testing.T) {
	s := newShop(t)
	s.putKeys(1, 2)
	s.scheduler.Put(s.worker("b"), 0, 0, 60, keyed(3))
	s.scheduler.SetPolicies(keyedTubes)
	seen := map[string]int{}
	for range 4 {
		s.scheduler.FindKeyless(func(job *tube.Job) bool { seen[job.Tube]++; return false })
	}
	equal(t, "turns", [...]int{seen["a"], seen["b"]}, [...]int{2, 2})
}

func TestTheFirstTurnsAfterARestartDoNotFollowTheLog(t *testing.T) {
	for _, stored := range [][]tube.Policy{keyedTubes, nil} {
		s := newShop(t, stored...)
		s.putKeys(1, 2, 3)
		slices.Reverse(s.journal.records)
		s.policies = keyedTubes
		s.restart()
		s.wait(0)
		s.expectReserves(1, 2, 3)
	}
}

func TestAJobWithoutItsGroupHoldsUpOnlyAnOrderedTube(t *testing.T) {
	for ordered, want := range map[bool]uint64{false: 2, true: 0} {
		s := newShop(t)
		s.putKeys(1)
		s.setPolicies([]tube.Policy{{Match: "a", GroupBy: byKey, Ordered: ordered}})
		s.putKeys(2)
		s.scheduler.Move(1, "b")
		s.scheduler.Move(1, "a")
		s.expectReserve(want)
		s.expectReserve(0)
		equal(t, "gate", s.stats().Gate, tube.Regrouping)
	}
}
