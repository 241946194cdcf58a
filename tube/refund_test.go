package tube_test

import (
	"testing"

	"beanpole/tube"
)

const hour = 3600 * tube.Second

// twoAnHour has policies that make offers.
var twoAnHour = map[string]tube.Policy{
	"tube":  {Match: "a", MaxAttempts: 9, Rate: 2, Period: hour},
	"group": {Match: "a", MaxAttempts: 9, GroupBy: []string{"key"}, GroupRate: 2, GroupPeriod: hour},
}

// offeringAtRate returns a shop whose client was offered job 1, a second before another
// reserved job 2. Job 3 is ready, and held back by the rate.
func offeringAtRate(t *testing.T, policy tube.Policy, level int) (s *shop, other *tube.Client) {
	s = newShop(t, policy)
	s.scheduler.MakeOffers()
	s.scheduler.SetLevel(level)
	s.scheduler.Reserve(s.client, tube.Never)
	other = s.worker("a")
	for range 3 {
		s.scheduler.Put(other, 0, 0, 60, []byte(`{"key":1}`))
	}
	s.expectWakes(t, wake{client: s.client.ID(), outcome: tube.Offered})
	s.wait(tube.Second)
	_, job := s.scheduler.Reserve(other, 0)
	s.scheduler.Delete(other, job.ID)
	outcome, _ := s.scheduler.Reserve(other, tube.Never)
	equal(t, "a reserve while the offer stands", outcome, tube.Waiting)
	return s, other
}

func TestAWithdrawnOfferDoesNotCountAgainstARate(t *testing.T) {
	for name, policy := range twoAnHour {
		for how, withdraw := range map[string]func(*shop){
			"evicted":   func(s *shop) { s.scheduler.Evict(s.client) },
			"timed out": func(s *shop) { s.wait(59 * tube.Second) },
		} {
			t.Run(name+" "+how, func(t *testing.T) {
				s, other := offeringAtRate(t, policy, 3)
				digest, snapshot := s.scheduler.Digest(), s.scheduler.Snapshot()
				withdraw(s)
				s.expectWakes(t, wake{client: other.ID(), outcome: tube.Offered})
				equal(t, "check", s.scheduler.Check(), nil)
				s.restore(t, write(t, snapshot, func() {}), digest)

				_, job := s.scheduler.Accept(other)
				s.scheduler.Delete(other, job.ID)
				s.scheduler.Reserve(other, tube.Never)
				s.advanceTo(hour + tube.Second - 1) // job 2 still counts
				s.expectWakes(t)
				s.wait(1)
				s.expectWakes(t, wake{client: other.ID(), outcome: tube.Offered})
			})
		}
	}
}

func TestAWithdrawnOfferCountsAtTheSecondLevel(t *testing.T) {
	for _, policy := range twoAnHour {
		s, _ := offeringAtRate(t, policy, 2)
		s.scheduler.Evict(s.client)
		s.expectWakes(t)
	}
}

func TestWithdrawnOffersLeaveNothingBehind(t *testing.T) {
	const offers = 1100 // more than a page of a group's reservations
	s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 9, Rate: offers, Period: hour, GroupBy: []string{"key"}, GroupRate: offers, GroupPeriod: hour})
	s.scheduler.MakeOffers()
	var workers []*tube.Client
	for range offers {
		workers = append(workers, s.worker("a"))
		s.scheduler.Reserve(workers[len(workers)-1], tube.Never)
		s.put(`{"key":1}`)
		s.wait(1)
	}
	for i := range workers {
		s.scheduler.Evict(workers[i*7%offers])
	}
	equal(t, "check", s.scheduler.Check(), nil)
	equal(t, "next alarm", s.scheduler.NextAlarm(), tube.Never)
}
