package tube_test

import (
	"testing"

	"beanpole/tube"
)

func TestALaterPolicyCountsOnlyTheWaitInItsOwnTube(t *testing.T) {
	for _, state := range []tube.State{tube.Ready, tube.Buried} {
		for _, restarts := range []bool{false, true} {
			s := newShop(t)
			s.put("")
			if state == tube.Buried {
				s.expectReserve(1)
				s.scheduler.Bury(s.client, 1, 0)
			}
			s.wait(5 * lifetime)
			s.scheduler.Move(1, "b")
			s.wait(tube.Second)
			if s.policies = []tube.Policy{{Match: "b", ExpireAfter: lifetime}}; restarts {
				s.restart()
			} else {
				s.setPolicies(s.policies)
			}
			s.expectJob(1, "b", state)
			s.expectExpiry(1, lifetime-tube.Second)
		}
	}
}

func TestALaterPolicyDoesNotCountTheTimeHeldOrDelayed(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		s := newShop(t)
		s.expectReserve(s.put(""))
		s.wait(3 * lifetime)
		s.scheduler.Release(s.client, 1, 0, 30)
		s.wait(30 * tube.Second)
		if s.policies = []tube.Policy{{Match: "a", ExpireAfter: lifetime}}; restarts {
			s.restart()
		} else {
			s.setPolicies(s.policies)
		}
		s.expectExpiry(1, lifetime)
	}
}

func TestFreshWaitsKeepTheOrderOfBuriedJobs(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", ExpireAfter: lifetime})
	s.putKeys(1, 2, 3, 4)
	s.wait(lifetime / 2)
	for _, id := range []uint64{3, 1} {
		s.scheduler.ReserveJob(s.client, id)
		s.scheduler.Bury(s.client, id, 0)
	}
	s.wait(lifetime / 4)
	loader := s.load(s.scheduler.Now(), s.config())
	for job := range loader.FreshWaits(map[uint64]bool{4: true}) {
		s.journal.Update(job)
	}
	s.restart()
	equal(t, "the first buried", s.scheduler.First(s.client, tube.Buried).ID, 3)
	s.expectExpiresIn(1, lifetime, true)
	s.expectExpiresIn(2, lifetime, true)
	s.expectExpiresIn(4, lifetime/4, true)
}
