package tube_test

import (
	"testing"

	"beanpole/tube"
)

const hour = 3600 * tube.Second

var twoAnHour = map[string]tube.Policy{
	"tube":  {Match: "a", MaxAttempts: 9, Rate: 2, Period: hour},
	"group": {Match: "a", MaxAttempts: 9, GroupBy: []string{"key"}, GroupRate: 2, GroupPeriod: hour},
}

// postponedAtRate returns a shop whose client has an unconfirmed reservation of job 1, a
// second older than another's of job 2. Job 3 is ready, and held back by the rate.
func postponedAtRate(t *testing.T, policy tube.Policy, level int) (s *shop, other *tube.Client) {
	s = newShop(t, policy)
	s.postpones = true
	s.scheduler.SetLevel(level)
	s.scheduler.Reserve(s.client, tube.Never)
	other = s.worker("a")
	for range 3 {
		s.scheduler.Put(other, 0, 0, 60, []byte(`{"key":1}`))
	}
	s.expectWakes(t, wake{s.client.ID(), tube.Granted, 1})
	s.wait(tube.Second)
	_, job := s.scheduler.Reserve(other, 0)
	s.scheduler.Delete(other, job.ID)
	outcome, _ := s.scheduler.Reserve(other, tube.Never)
	equal(t, "a reserve meanwhile", outcome, tube.Waiting)
	return s, other
}

func TestAnUnconfirmedReservationDoesNotCountAgainstARate(t *testing.T) {
	for name, policy := range twoAnHour {
		for how, end := range map[string]func(*shop){
			"evicted":   func(s *shop) { s.scheduler.Evict(s.client) },
			"timed out": func(s *shop) { s.wait(59 * tube.Second) },
		} {
			t.Run(name+" "+how, func(t *testing.T) {
				s, other := postponedAtRate(t, policy, 3)
				digest, snapshot := s.scheduler.Digest(), s.scheduler.Snapshot()
				end(s)
				s.expectWakes(t, wake{other.ID(), tube.Granted, 1})
				equal(t, "check", s.scheduler.Check(), nil)
				s.restore(t, write(t, snapshot, func() {}), digest)

				job := s.scheduler.Confirm(other)
				s.scheduler.Delete(other, job.ID)
				s.scheduler.Reserve(other, tube.Never)
				s.advanceTo(hour + tube.Second - 1) // job 2 still counts
				s.expectWakes(t)
				s.wait(1)
				s.expectWakes(t, wake{other.ID(), tube.Granted, 3})
			})
		}
	}
}

func TestAnUnconfirmedReservationCountsAtTheSecondLevel(t *testing.T) {
	for _, policy := range twoAnHour {
		s, _ := postponedAtRate(t, policy, 2)
		s.scheduler.Evict(s.client)
		s.expectWakes(t)
	}
}

func TestUnconfirmedReservationsLeaveNothingBehind(t *testing.T) {
	const reservations = 1100 // more than a page of a group's reservations
	s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 9, Rate: reservations, Period: hour, GroupBy: []string{"key"}, GroupRate: reservations, GroupPeriod: hour})
	s.postpones = true
	var workers []*tube.Client
	for range reservations {
		workers = append(workers, s.worker("a"))
		s.scheduler.Reserve(workers[len(workers)-1], tube.Never)
		s.put(`{"key":1}`)
		s.wait(1)
	}
	for i := range workers {
		s.scheduler.Evict(workers[i*7%reservations])
	}
	equal(t, "check", s.scheduler.Check(), nil)
	equal(t, "next alarm", s.scheduler.NextAlarm(), tube.Never)
}
