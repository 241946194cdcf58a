package tube_test

import (
	"testing"

	"beanpole/tube"
)

// offering returns a shop whose client has been offered job 1.
func offering(t *testing.T) *shop {
	s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 1})
	s.scheduler.MakeOffers()
	s.scheduler.Reserve(s.client, tube.Never)
	s.scheduler.Put(s.worker("a"), 0, 0, 60, []byte("x"))
	s.expectWakes(t, wake{client: s.client.ID(), outcome: tube.Offered})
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

func TestAnOfferCountsOnceItIsAccepted(t *testing.T) {
	s := offering(t)
	s.wait(59 * tube.Second)
	outcome, job := s.scheduler.Accept(s.client)
	equal(t, "the outcome", outcome, tube.Granted)
	equal(t, "the body", string(job.Body), "x")
	s.wait(59 * tube.Second)
	s.expectCounts(tube.Reserved, 1, 1)
	s.scheduler.Evict(s.client)
	s.expectCounts(tube.Buried, 0, 1)
}

func TestAnOfferThatIsNotAcceptedCostsNothing(t *testing.T) {
	s := offering(t)
	s.scheduler.Evict(s.client)
	s.expectCounts(tube.Ready, 0, 0)

	s = offering(t)
	s.wait(60 * tube.Second)
	s.expectCounts(tube.Ready, 0, 0)
	outcome, _ := s.scheduler.Accept(s.client)
	equal(t, "a late acceptance", outcome, tube.Granted)
	s.expectCounts(tube.Reserved, 1, 1)
}

func TestOtherTubesAndTheFirstLevelMakeNoOffers(t *testing.T) {
	for level, policy := range map[int]tube.Policy{1: {Match: "a", MaxAttempts: 1}, 2: {Match: "a", Concurrency: 1}} {
		s := newShop(t, policy)
		s.scheduler.MakeOffers()
		s.scheduler.SetLevel(level)
		s.scheduler.Reserve(s.client, tube.Never)
		s.scheduler.Put(s.worker("a"), 0, 0, 60, nil)
		s.expectWakes(t, wake{s.client.ID(), tube.Granted, 1})
	}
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
