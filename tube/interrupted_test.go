package tube_test

import (
	"testing"

	"beanpole/tube"
)

func TestARestartUncountsOnlyTheReservationThatItEnded(t *testing.T) {
	for name, policy := range map[string]tube.Policy{
		"without a policy": {Match: "b"},
		"with a policy":    {Match: "a", MaxAttempts: 9},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, policy)
			s.scheduler.Put(s.client, 0, 0, 60, nil)
			for range 2 {
				worker := s.connect()
				s.scheduler.ReserveJob(worker, 1)
				s.scheduler.Depart(worker)
			}
			s.rig = s.rig.restart(start)
			s.expectCounts(tube.Ready, 2, 2)

			s.scheduler.ReserveJob(s.connect(), 1)
			for range 2 {
				s.rig = s.rig.restart(start)
				s.expectCounts(tube.Ready, 2, 3)
			}
		})
	}
}

func TestAJobThatMayHaveBegunIsNotRunAgainUnderOneAttempt(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 1})
	s.scheduler.ReserveJob(s.client, s.scheduler.Put(s.client, 0, 0, 60, nil))
	s.rig = s.rig.restart(start)
	s.expectCounts(tube.Buried, 0, 1)
}

func TestALoadedCountNeverFallsBelowZero(t *testing.T) {
	loader := tube.NewLoader(start, tube.Config{})
	loader.Store(&tube.Job{ID: 1, Tube: "a", TTR: 1, Status: tube.Status{State: tube.Reserved}}, nil)
	equal(t, "reserves", loader.Finish(nil).Describe(1).Reserves, 0)
}

func TestRecordLeavesOutAnUnconfirmedReservation(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 9})
	s.postpones = true
	crashing := s.worker("a")
	s.scheduler.ReserveJob(crashing, s.scheduler.Put(crashing, 0, 0, 60, nil))
	s.scheduler.Reserve(s.client, tube.Never)
	s.scheduler.Depart(crashing)
	s.expectWakes(t, wake{s.client.ID(), tube.Granted, 1})

	s.journal = &memoryJournal{file: 1}
	s.scheduler.Record(s.journal)
	s.rig = s.rig.restart(start)
	s.expectCounts(tube.Ready, 1, 1)
}
