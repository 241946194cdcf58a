package tube_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"beanpole/tube"
)

func TestALaravelJobThatWasTriedStandsForNoOther(t *testing.T) {
	s := newShop(t, uniqueTube)
	s.fail(s.dispatch(0))
	s.restart()
	equal(t, "a dispatch", s.dispatch(0), 2)
	s.fail(1)
	equal(t, "a dispatch after the first job's next try", s.dispatch(0), 2)
}

func TestAPutIsOwedAllItsAttempts(t *testing.T) {
	for level, want := range map[int]uint64{2: 1, 3: 2} {
		s := shopAt(t, level, tube.Policy{Match: "a", Unique: true, MaxAttempts: 2})
		s.fail(s.put("x"))
		equal(t, "a put", s.put("x"), want)
		equal(t, "another", s.put("x"), want)
	}
}

func TestALaravelJobThatAWorkerPutsIsNotMerged(t *testing.T) {
	s := newShop(t, uniqueTube)
	s.expectReserve(s.put("held"))
	equal(t, "the last job of a chain", s.dispatch(0), 2)
	equal(t, "that of another", s.dispatch(0), 3)
	equal(t, "another body", s.put("x"), s.put("x"))
	s.delete(1)
	equal(t, "a dispatch once the job is done", s.dispatch(0), 3)
}

func TestAMergedPutGetsItsWholeWait(t *testing.T) {
	policy := tube.Policy{Match: "a", Unique: true, ExpireAfter: 3 * second}
	for _, anew := range []func(*shop){func(*shop) {}, (*shop).restart, func(s *shop) { s.goOnRestored(3) }} {
		for _, delay := range []uint32{0, 5} {
			s := newShop(t, policy)
			s.put("x")
			s.wait(second)
			s.expectReserve(1)
			s.scheduler.Release(s.client, 1, 0, delay)
			s.wait(second)
			equal(t, "the put", s.put("x"), 1)
			anew(s)
			s.expectExpiresIn(1, 3*second, true)
			equal(t, "checking", s.scheduler.Check(), nil)
			s.expectExpiry(1, tube.Time(max(delay, 1)-1+3)*second)
		}
	}

	s := shopAt(t, 2, policy)
	s.put("x")
	s.wait(2 * second)
	s.put("x")
	s.expectExpiry(1, second)
}

func TestEveryCopyMergesIntoTheSameOfManyEqualJobs(t *testing.T) {
	s := newShop(t)
	var ids []uint64
	for range 300 {
		ids = append(ids, s.put("x"))
	}
	s.setPolicies([]tube.Policy{uniqueTube})
	for random := rand.New(rand.NewPCG(1, 2)); len(ids) > 0; {
		equal(t, "the put", s.put("x"), ids[len(ids)-1])
		equal(t, "checking", s.scheduler.Check(), nil)
		i := min(random.IntN(2*len(ids)), len(ids)-1) // the newest, half of the time
		s.delete(ids[i])
		switch ids = slices.Delete(ids, i, i+1); len(ids) {
		case 250, 200:
			s.restart()
		case 150, 100, 50:
			s.goOnRestored(3)
		}
	}
}
