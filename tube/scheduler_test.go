package tube_test

import (
	"slices"
	"testing"

	"beanpole/tube"
)

const second = tube.Second

func TestADelayEndsOnTheNanosecond(t *testing.T) {
	r := newRig()
	s, worker := r.scheduler, r.connect()
	id := s.Put(worker, 0, 5, 60, nil)
	s.Reserve(worker, tube.Never)
	equal(t, "alarm", s.NextAlarm(), start+5*second)
	r.advanceTo(5*second - 1)
	r.expectWakes(t)
	r.advanceTo(5 * second)
	r.expectWakes(t, wake{worker.ID(), tube.Granted, id})
}

func TestAReservationWarnsAndThenEnds(t *testing.T) {
	r := newRig()
	s, slow, other := r.scheduler, r.connect(), r.connect()
	id := s.Put(slow, 0, 0, 10, nil)
	s.Reserve(slow, tube.Never)
	s.Reserve(slow, tube.Never)
	s.Reserve(other, tube.Never)
	r.advanceTo(9*second - 1)
	r.expectWakes(t)
	r.advanceTo(9 * second)
	r.expectWakes(t, wake{slow.ID(), tube.DeadlineSoon, 0})
	r.advanceTo(10*second - 1)
	r.expectWakes(t)
	r.advanceTo(10 * second)
	r.expectWakes(t, wake{other.ID(), tube.Granted, id})
	equal(t, "deleted by its old holder", s.Delete(slow, id), false)
}

func TestALateClockKeepsTheOrderOfEvents(t *testing.T) {
	r := newRig()
	s, hasty, patient := r.scheduler, r.connect(), r.connect()
	id := s.Put(hasty, 0, 2, 60, nil)
	s.Reserve(hasty, start+1*second)
	s.Reserve(patient, start+3*second)
	r.advanceTo(100 * second)
	r.expectWakes(t, wake{hasty.ID(), tube.TimedOut, 0}, wake{patient.ID(), tube.Granted, id})
	equal(t, "deadline", s.Describe(id).At, start+160*second)
}

func TestTheClockNeverGoesBack(t *testing.T) {
	r := newRig()
	r.advanceTo(5 * second)
	r.advanceTo(1 * second)
	equal(t, "now", r.scheduler.Now(), start+5*second)
}

func TestAdvanceKeepsToItsBudget(t *testing.T) {
	r := newRig()
	s, c := r.scheduler, r.connect()
	for range 5 {
		s.Put(c, 0, 1, 60, nil)
	}
	for _, ready := range []int{2, 4, 5} {
		equal(t, "alarm", s.NextAlarm(), start+second)
		s.Advance(start+second, 2)
		equal(t, "ready", s.Stats().Jobs.ByState[tube.Ready], ready)
	}
	equal(t, "alarm", s.NextAlarm(), tube.Never)
}

func TestAKickLeavesJobsThatCameAfterIt(t *testing.T) {
	r := newRig()
	s, c := r.scheduler, r.connect()
	for range 3 {
		s.Put(c, 0, 10, 60, nil)
	}
	sweep := s.Kick(c, 100)
	equal(t, "ended", s.Step(&sweep, 2), false)
	late := s.Put(c, 0, 10, 60, nil)
	equal(t, "ended", s.Step(&sweep, 2), true)
	equal(t, "kicked", sweep.Count(), 3)
	equal(t, "the late job", s.Describe(late).State, tube.Delayed)
}

func TestAKickEndsWhenItsTubeGoes(t *testing.T) {
	r := newRig()
	s, c := r.scheduler, r.connect()
	s.Use(c, "brief")
	id := s.Put(c, 0, 10, 60, nil)
	sweep := s.Kick(c, 100)
	s.Delete(c, id)
	s.Disconnect(c)
	equal(t, "ended", s.Step(&sweep, 1), true)
	equal(t, "kicked", sweep.Count(), 0)
}

func TestTimersRunOnAcrossARestart(t *testing.T) {
	r := newRig()
	s, c := r.scheduler, r.connect()
	soon, late := s.Put(c, 0, 5, 60, nil), s.Put(c, 0, 50, 60, nil)
	s.Use(c, "empty")
	s.Pause("empty", 20)

	r = r.restart(start + 10*second)
	s = r.scheduler
	equal(t, "the job that came due", s.Describe(soon).State, tube.Ready)
	equal(t, "the other's time", s.Describe(late).At, start+50*second)
	stats, _ := s.LastingStats("empty")
	equal(t, "pause left", stats.PauseLeft, 10*second)
	r.advanceTo(20 * second)
	equalSlices(t, "tubes after the pause", slices.Collect(s.Tubes()), []string{tube.DefaultTube})
}

func TestBurialKeepsItsOrderIfTheClockWentBack(t *testing.T) {
	r := newRig()
	s, c := r.scheduler, r.connect()
	one, two := s.Put(c, 0, 0, 60, nil), s.Put(c, 0, 0, 60, nil)
	s.ReserveJob(c, two)
	s.Bury(c, two, 0)

	r = r.restart(start - 100*second)
	s, c = r.scheduler, r.connect()
	s.ReserveJob(c, one)
	equal(t, "buried", s.Bury(c, one, 0), true)
	equal(t, "first buried", s.First(c, tube.Buried).ID, two)
}
