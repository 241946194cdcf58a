package tube_test

import (
	"fmt"
	"testing"

	"beanpole/tube"
)

var uniqueByProperty = tube.Policy{Match: "a", UniqueBy: "command.id"}

func serializedJob(id int) string {
	return fmt.Sprintf(`{"command":"O:1:\"J\":1:{s:2:\"id\";i:%d;}"}`, id)
}

func TestPathsEnterStringsOnceTheLevelRises(t *testing.T) {
	const jobs = 5000
	for _, slices := range []int{0, 1, 100} { // each node reads the keys at its own pace
		s := newShop(t, uniqueByProperty)
		s.scheduler.SetLevel(1)
		for id := 1; id <= jobs; id++ {
			s.put(serializedJob(id))
		}
		equal(t, "a copy at level 1", s.put(serializedJob(jobs)), jobs+1)
		s.scheduler.Delete(s.client, jobs+1)
		s.expectReserve(1)
		s.expectReserve(2)
		s.scheduler.catchUp()

		s.scheduler.SetLevel(2)
		s.scheduler.Release(s.client, 1, 0, 0)
		for range slices {
			s.scheduler.readSomeKeys()
		}
		equal(t, "there is more to read", s.scheduler.MayLackKeys(), slices < 100)
		equal(t, "a copy of a waiting job", s.put(serializedJob(jobs)), jobs)
		s.scheduler.Release(s.client, 2, 0, 0)
		equal(t, "a copy of a job that came back before the reading", s.put(serializedJob(1)), 1)
		equal(t, "a copy of a job that came back after it", s.put(serializedJob(2)), 2)
		equal(t, "checking", s.scheduler.Check(), nil)
	}
}

func TestAReloadDoesNotHideARiseOfTheLevel(t *testing.T) {
	s := newShop(t, uniqueByProperty)
	s.scheduler.SetLevel(1)
	first := s.put(serializedJob(1))
	s.setPolicies([]tube.Policy{uniqueByProperty})
	s.scheduler.SetLevel(2)
	s.setPolicies([]tube.Policy{uniqueByProperty})
	equal(t, "a copy", s.put(serializedJob(1)), first)
}

func TestARestoredCopyHasTheKeysOfItsLevel(t *testing.T) {
	s := newShop(t, uniqueByProperty)
	s.scheduler.SetLevel(1)
	s.put(serializedJob(1))
	s.goOnRestored(1)
	equal(t, "a copy at level 1", s.put(serializedJob(1)), 2)
	s.put(serializedJob(2))
	s.scheduler.SetLevel(2)
	equal(t, "a copy at level 2", s.put(serializedJob(2)), 3)
}
