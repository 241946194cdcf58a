package tube_test

import (
	"testing"

	"beanpole/tube"
)

const lifetime = 10 * tube.Second

// expectExpiry expects a job to stay in its tube for just this long.
func (s *shop) expectExpiry(id uint64, after tube.Time) {
	s.t.Helper()
	in := s.scheduler.Describe(id).Tube
	stays := func() bool { job := s.scheduler.Describe(id); return job != nil && job.Tube == in }
	s.wait(after - 1)
	equal(s.t, "it stays until its time", stays(), true)
	s.wait(1)
	equal(s.t, "it stays beyond its time", stays(), false)
}

func (s *shop) expectExpiresIn(id uint64, left tube.Time, expires bool) {
	s.t.Helper()
	gotLeft, gotExpires := s.scheduler.ExpiresIn(s.scheduler.Describe(id))
	equal(s.t, "it expires", gotExpires, expires)
	equal(s.t, "the time that it has left", gotLeft, left)
}

func TestOnlyTheTimeReadyOrBuriedCountsTowardsExpiry(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", ExpireAfter: lifetime})
	s.scheduler.Put(s.client, 0, 20, 60, nil)
	s.wait(23 * tube.Second)
	s.expectReserve(1)
	s.wait(30 * tube.Second)
	s.expectExpiresIn(1, 7*tube.Second, true)
	s.scheduler.Bury(s.client, 1, 0)
	s.wait(4 * tube.Second)
	s.scheduler.KickJob(1)
	s.restart()
	s.wait(tube.Second)
	s.expectExpiresIn(1, 2*tube.Second, true)
	s.expectExpiry(1, 2*tube.Second)
	equal(t, "expired and deleted", [...]uint64{s.stats().Expired, s.stats().Deletes}, [...]uint64{1, 0})
}

func TestAnExpiredJobCanBeReturnedAndWaitsAnew(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "*", ExpireAfter: lifetime, ExpireTo: "stale"})
	s.expectExpiry(s.put(""), lifetime)
	s.restart()
	s.wait(3 * lifetime)
	equal(t, "origin", s.expectJob(1, "stale", tube.Ready).Origin, "a")
	equal(t, "returned", s.scheduler.Return(1), true)
	s.wait(lifetime / 2)
	s.scheduler.Move(1, "b")
	s.expectExpiresIn(1, lifetime, true)
	s.expectExpiry(1, lifetime)
}

func TestAnExpiredDeadLetterKeepsItsFirstOrigin(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 1, DeadLetter: "failed"}, tube.Policy{Match: "failed", ExpireAfter: lifetime, ExpireTo: "old"})
	s.fail(s.put(""))
	s.expectExpiry(1, lifetime)
	equal(t, "origin", s.expectJob(1, "old", tube.Ready).Origin, "a")
}

func TestExpiryCannotLoop(t *testing.T) {
	for ends, path := range map[string][]string{"a": {"a", "b", "c", "a"}, "b": {"a", "b", "c", "b"}, "c": {"a", "b", "c", "c"}} {
		var policies []tube.Policy
		for i, name := range path[:3] {
			policies = append(policies, tube.Policy{Match: name, ExpireAfter: lifetime, ExpireTo: path[i+1]})
		}
		s := newShop(t, policies...)
		s.put("")
		for range 5 {
			s.wait(lifetime)
		}
		s.expectJob(1, ends, tube.Ready)
		s.expectExpiresIn(1, 0, false)
		equal(t, "next alarm", s.scheduler.NextAlarm(), tube.Never)
	}
}

func TestNoOverdueJobIsGivenOutWhileManyExpire(t *testing.T) {
	policy := tube.Policy{Match: "a", ExpireAfter: lifetime}
	for name, atFirst := range map[string][]tube.Policy{"as time passes": {policy}, "after a reload": nil} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, atFirst...)
			for range 2000 {
				s.scheduler.Put(s.client, 9, 0, 60, nil)
			}
			s.scheduler.Advance(start+lifetime-1, 0)
			for range 2000 { // these come first in a rescan
				s.put("")
			}
			s.scheduler.Advance(start+lifetime, 0)
			s.setPolicies([]tube.Policy{policy})
			worker := s.waiter("a")
			for expired := uint64(0); expired < 2000; expired = s.stats().Expired {
				equal(t, "gate", s.stats().Gate, tube.Expiring)
				s.expectWakes(t)
				s.scheduler.Advance(start+lifetime, 100)
				equal(t, "it keeps to its budget", s.stats().Expired <= expired+100, true)
			}
			s.wait(0)
			s.expectWakes(t, wake{worker.ID(), tube.Granted, 2001})
		})
	}
}

func TestAnEarlierMoveDoesNotLengthenAJobsLife(t *testing.T) {
	policies := []tube.Policy{{Match: "a", ExpireAfter: lifetime}}
	s := newShop(t, policies...)
	id := s.scheduler.Put(s.worker("b"), 0, 0, 60, nil)
	s.wait(5 * lifetime)
	s.scheduler.Move(id, "a")
	s.setPolicies(nil)
	s.fail(id)
	s.setPolicies(policies)
	s.expectExpiry(id, lifetime)
}

func TestAFullDiskPutsOffAnExpiryThatMoves(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", ExpireAfter: lifetime, ExpireTo: "stale"}, tube.Policy{Match: "b", ExpireAfter: lifetime})
	s.journal.full = true
	s.putKeys(1, 2)
	s.expectExpiry(s.scheduler.Put(s.worker("b"), 0, 0, 60, nil), lifetime)
	s.wait(lifetime)
	equal(t, "it tries again later", s.scheduler.NextAlarm(), s.scheduler.Now()+tube.Second)
	s.expectReserve(1) // so that workers can still make room
	s.expectExpiresIn(2, 0, true)
	s.journal.full = false
	s.expectExpiry(2, tube.Second)
	equalSlices(t, "stale", ids(s.scheduler, "stale"), []uint64{2})
}
