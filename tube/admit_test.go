package tube_test

import (
	"testing"

	"beanpole/tube"
)

func TestAFullTubeTakesOneCopyForEachJobThatIsHeld(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxJobs: 2})
	s.put("1")
	s.put("2")
	equal(t, "a put with no job held", s.put("x"), 0)
	other := s.worker("a")
	s.expectReserve(1)
	s.scheduler.Reserve(other, 0)
	equal(t, "a copy", s.put("1"), 3)
	equal(t, "a second copy", s.put("1"), 0)
	equal(t, "the other worker's copy", s.scheduler.Put(other, 0, 0, 60, nil), 4)
	s.scheduler.Delete(s.client, 1)
	s.scheduler.Delete(other, 2)

	// A job of another tube gives that right too, while the tube is not far past its limit.
	s.scheduler.Use(s.client, "b")
	s.scheduler.ReserveJob(s.client, s.put("b"))
	s.scheduler.Use(s.client, "a")
	s.scheduler.Reserve(other, 0)
	equal(t, "a put that is no copy", s.put("x"), 6)
	equal(t, "a second one", s.put("x"), 0)
}

func TestRetriesGoOnInATubeFarOverItsLimit(t *testing.T) {
	s := newShop(t)
	for range 5 {
		s.put("")
	}
	s.setPolicies([]tube.Policy{{Match: "a", MaxJobs: 1}})
	for id := uint64(1); id < 20; id++ {
		s.expectReserve(id)
		equal(t, "the copy", s.put(""), id+5)
		s.scheduler.Delete(s.client, id)
	}
}

func TestCopiesOfJobsThatAreNeverDeletedCannotGrowATube(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxJobs: 1})
	s.put("")
	for _, want := range []uint64{2, 0, 0} {
		s.expectReserve(1)
		equal(t, "the copy", s.put(""), want)
		s.scheduler.Release(s.client, 1, 0, 0)
	}
}

func TestMaxBytesCountsTheBodiesInAllStates(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxBytes: 10})
	equal(t, "a body over the limit", s.put("12345678901"), 0)
	s.expectReserve(s.put("1234"))
	s.scheduler.Bury(s.client, 1, 0)
	s.scheduler.Put(s.client, 0, 60, 60, []byte("1234"))
	equal(t, "a byte too many", s.put("123"), 0)
	equal(t, "a body that just fits", s.put("12"), 3)
	s.restart()
	s.scheduler.Use(s.client, "a")
	equal(t, "a put after a restart", s.put("1"), 0)
	s.scheduler.Move(1, "b")
	equal(t, "a put after a move", s.put("1234"), 4)
}

func TestARetryPassesMaxBytesButAddsNoJobsForGood(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxBytes: 4})
	s.expectReserve(s.put("1234"))
	equal(t, "a copy that has grown", s.put("1234, again"), 2)
	equal(t, "a second copy", s.put("1"), 0)
	s.scheduler.Delete(s.client, 1)
	for _, want := range []uint64{3, 0, 0} {
		s.expectReserve(2)
		equal(t, "the copy of a job that stays", s.put("1234"), want)
		s.scheduler.Release(s.client, 2, 0, 0)
	}
}

func TestAMovedDeadLetterKeepsItsOrigin(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "*", MaxAttempts: 1, DeadLetter: "failed"})
	fail := func() { s.scheduler.ReserveJob(s.client, 1); s.scheduler.Release(s.client, 1, 0, 0) }
	expect := func(want string) {
		t.Helper()
		job := s.scheduler.Describe(1)
		equal(t, "the job's tube and origin", job.Tube+" from "+job.Origin, want)
	}
	s.put("")
	fail()
	s.scheduler.Move(1, "later")
	s.restart()
	expect("later from a")
	s.scheduler.Move(1, "a")
	expect("a from ")

	// Where it was moved by hand, it can become a dead letter again.
	fail()
	s.scheduler.Move(1, "later")
	fail()
	expect("failed from later")
}

func TestADuplicateIsAnsweredWithAJobThatWasNeverTried(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", Unique: true})
	s.expectReserve(s.put("x"))
	equal(t, "the copy", s.put("x"), 2)
	s.scheduler.Release(s.client, 1, 0, 0)
	equal(t, "the duplicate", s.put("x"), 2)
}

func TestTheFirstLevelRefusesRetriesAndDropsOrigins(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxJobs: 1, MaxAttempts: 1, DeadLetter: "failed"})
	s.scheduler.SetLevel(1)
	s.expectReserve(s.put(""))
	equal(t, "a copy", s.put(""), 0)
	s.scheduler.Release(s.client, 1, 0, 0)
	s.scheduler.Move(1, "later")
	equal(t, "the origin", s.scheduler.Describe(1).Origin, "")
}
