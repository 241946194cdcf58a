package tube_test

import (
	"math"
	"testing"

	"beanpole/tube"
)

func TestHowLongAReservationLasts(t *testing.T) {
	for name, c := range map[string]struct {
		level        int
		ttr, timeout uint32
		holdFor      tube.Time
		want         tube.Time
	}{
		"no timeout":        {3, 5, 0, 0, 5},
		"a timeout":         {3, 5, 30, 0, 40},
		"within the margin": {3, 35, 30, 0, 40},
		"a longer ttr":      {3, 90, 30, 0, 90},
		"hold_for":          {3, 5, 30, 100, 100},
		"a short hold_for":  {3, 5, 30, 20, 40},
		"no end":            {3, 5, math.MaxUint32, 0, math.MaxUint32 + 10},
		"an earlier level":  {2, 5, 30, 0, 5},
	} {
		t.Run(name, func(t *testing.T) {
			s := tube.New(start, tube.Config{
				Policies: []tube.Policy{{Match: "*", HoldFor: c.holdFor * tube.Second}},
			})
			s.SetLevel(c.level, nil)
			worker, end := s.Connect(1), start+c.want*tube.Second
			other := s.Put(worker, &tube.NewJob{TTR: 1})
			id := s.Put(worker, &tube.NewJob{TTR: c.ttr, Timeout: c.timeout})
			s.Delete(worker, other) // the job moves in the table
			equal(t, "the ttr", s.ReserveJob(worker, id).TTR, c.ttr)
			s.Touch(worker, id)
			s.Advance(end-1, 10)
			equal(t, "the state before the end", s.Describe(id).State, tube.Reserved)
			outcome, _ := s.Reserve(worker, tube.Never)
			equal(t, "a reserve in the last second", outcome, tube.DeadlineSoon)
			s.Advance(end, 10)
			equal(t, "the timeouts", s.Describe(id).Timeouts, 1)
		})
	}
}

func TestATouchDoesNotRenewAHoldAndADisconnectEndsIt(t *testing.T) {
	s := tube.New(start, tube.Config{Policies: []tube.Policy{{Match: "*", HoldFor: 100 * tube.Second}}})
	c := s.Connect(1)
	id := s.ReserveJob(c, s.Put(c, &tube.NewJob{TTR: 5})).ID
	s.Postpone(c, id)
	s.Advance(start+tube.Second, 10)
	equal(t, "the end after a confirmation", s.Confirm(c).At, start+101*tube.Second)
	s.Advance(start+99*tube.Second, 10)
	s.Touch(c, id)
	equal(t, "the end after a touch", s.Describe(id).At, start+104*tube.Second)
	s.Disconnect(c)
	equal(t, "the state", s.Describe(id).State, tube.Ready)
}

func TestOnlyWhatWasUnsentAtAHangUpCountsAsNothing(t *testing.T) {
	s := tube.New(start, tube.Config{Policies: []tube.Policy{{Match: "*", MaxAttempts: 1}}})
	c := s.Connect(1)
	sent := s.ReserveJob(c, s.Put(c, &tube.NewJob{TTR: 5})).ID
	s.Advance(start+1, 10)
	unsent := s.ReserveJob(c, s.Put(c, &tube.NewJob{TTR: 5})).ID
	s.NoteHangUp(c, start+1)
	s.Disconnect(c)
	equal(t, "the job that was sent", s.Describe(sent).State, tube.Buried)
	equal(t, "the other", s.Describe(unsent).State, tube.Ready)
	equal(t, "its reserves", s.Describe(unsent).Reserves, 0)
}
