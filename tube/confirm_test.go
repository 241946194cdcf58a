package tube_test

import (
	"testing"

	"beanpole/tube"
)

// postponed returns a shop whose client has an unconfirmed reservation of job 1.
func postponed(t *testing.T) *shop {
	s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 1})
	s.postpones = true
	s.scheduler.Reserve(s.client, tube.Never)
	s.scheduler.Put(s.worker("a"), 0, 0, 60, []byte("x"))
	s.expectWakes(t, wake{s.client.ID(), tube.Granted, 1})
	s.scheduler = s.restore(t, write(t, s.scheduler.Snapshot(), func() {}), s.scheduler.Digest())
	s.client = s.scheduler.Client(s.client.ID())
	return s
}

func (s *shop) expectCounts(state tube.State, reserves uint32, attempts uint16) {
	s.t.Helper()
	job := s.scheduler.Describe(1)
	equal(s.t, "the job", tube.Status{State: job.State, Reserves: job.Reserves, Attempts: job.Attempts, Timeouts: job.Timeouts},
		tube.Status{State: state, Reserves: reserves, Attempts: attempts})
}

func TestAReservationCountsOnceItIsConfirmed(t *testing.T) {
	s := postponed(t)
	s.wait(59 * tube.Second)
	equal(t, "the job", s.scheduler.Confirm(s.client).ID, 1)
	s.wait(59 * tube.Second)
	s.expectCounts(tube.Reserved, 1, 1)
	s.scheduler.Evict(s.client)
	s.expectCounts(tube.Buried, 0, 1)
}

func TestAReservationThatIsNotConfirmedCostsNothing(t *testing.T) {
	s := postponed(t)
	s.scheduler.Evict(s.client)
	s.expectCounts(tube.Ready, 0, 0)

	s = postponed(t)
	s.wait(60 * tube.Second)
	s.expectCounts(tube.Ready, 0, 0)
	equal(t, "a late confirmation", s.scheduler.Confirm(s.client), nil)
	s.expectReserve(1)
	s.expectCounts(tube.Reserved, 1, 1)
}

func TestOnlyAnEvictionTakesAReservationOutOfTheCount(t *testing.T) {
	const jobs = 300 // some go back in a later slice
	s := newShop(t)
	for range jobs {
		s.put("")
	}
	for _, leave := range []func(*tube.Client){s.scheduler.Depart, s.scheduler.Depart, s.scheduler.Evict} {
		c := s.worker("a")
		for range jobs {
			s.wait(0)
			s.scheduler.Reserve(c, 0)
		}
		leave(c)
	}
	s.scheduler = s.restore(t, write(t, s.scheduler.Snapshot(), func() {}), s.scheduler.Digest())
	s.wait(0)
	s.expectCounts(tube.Ready, 2, 3)
	equal(t, "the last job's reserves", s.scheduler.Describe(jobs).Reserves, 2)
}

func TestARestartCountsOnlyAConfirmedReservation(t *testing.T) {
	for name, c := range map[string]struct {
		then     func(*shop)
		state    tube.State
		attempts uint16
	}{
		"unconfirmed": {func(*shop) {}, tube.Ready, 0},
		"given keys":  {func(s *shop) { s.setPolicies([]tube.Policy{{Match: "a", MaxAttempts: 1, GroupBy: byKey}}) }, tube.Ready, 0},
		"confirmed":   {func(s *shop) { s.scheduler.Confirm(s.client) }, tube.Buried, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 1})
			s.expectReserve(s.put("x"))
			s.scheduler.Postpone(s.client, 1)
			c.then(s)
			s.restart()
			s.expectCounts(c.state, 0, c.attempts)
		})
	}
}

func TestAPostponedReserveKnowsWhenItEnds(t *testing.T) {
	s := newShop(t)
	s.scheduler.ReserveJob(s.client, s.scheduler.Put(s.client, 0, 0, 30, nil))
	s.scheduler.Put(s.client, 0, 0, 2, nil)
	s.scheduler.Reserve(s.client, start+20*second)
	s.scheduler.Postpone(s.client, 2)
	s.goOnRestored(3)
	timeout, deadlineSoon := s.client.ReserveEnds()
	equal(t, "its timeout", timeout, start+20*second)
	equal(t, "the other job's last second", deadlineSoon, start+29*second)
}
