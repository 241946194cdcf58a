package tube_test

import (
	"testing"

	"beanpole/tube"
)

func newScheduledShop(t *testing.T, policies ...tube.Policy) *shop {
	t.Helper()
	s := newShop(t, policies...)
	s.scheduler.SetSchedules(map[string]uint32{"tick": 1}, 100)
	return s
}

// expectRun takes the job that the run must put, or zero.
func (s *shop) expectRun(at tube.Time, want uint64) {
	s.t.Helper()
	var got uint64
	before := s.scheduler.Stats().Puts
	s.scheduler.Fire(&tube.Run{Schedule: "tick", At: at, Tube: "a", Job: *s.scheduler.newJob("a", 0, 0, 60, []byte("tick"))})
	if s.scheduler.Stats().Puts > before {
		got = s.scheduler.Schedule("tick").Job
	}
	equal(s.t, "put", got, want)
}

func TestAScheduleNeverFiresTwiceForOneTime(t *testing.T) {
	s := newScheduledShop(t)
	s.expectRun(100, 0)
	s.expectRun(110, 1)
	s.scheduler.Delete(s.client, 1)
	s.restart()
	s.scheduler.SetSchedules(map[string]uint32{"tick": 1}, 500)
	s.expectRun(110, 0)
	s.expectRun(105, 0)
	s.expectRun(120, 2)
}

func TestAScheduleWaitsForItsJobToFinish(t *testing.T) {
	s := newScheduledShop(t)
	s.scheduler.Reserve(s.client, tube.Never)
	s.expectRun(101, 1)
	s.expectWakes(t, wake{s.client.ID(), tube.Granted, 1})
	s.expectRun(102, 0)
	s.scheduler.Release(s.client, 1, 0, 5)
	s.expectRun(103, 0)
	equal(t, "state", s.scheduler.Schedule("tick"), tube.Schedule{Last: 103, Job: 1, Version: 1, Puts: 1, Skips: 2})
	s.wait(5 * second)
	s.restart()
	s.expectRun(104, 0)

	s.expectReserve(1)
	s.scheduler.Bury(s.client, 1, 0)
	s.expectRun(104, 0) // a run that was skipped is not owed
	s.expectRun(105, 2)
	s.scheduler.Move(2, "b")
	s.expectRun(106, 3)
}

func TestAScheduleObeysThePolicy(t *testing.T) {
	for _, policy := range []tube.Policy{{Match: "a", Unique: true}, {Match: "a", MaxJobs: 1}, {Match: "a", MaxBytes: 5}} {
		s := newScheduledShop(t, policy)
		id := s.put("tick")
		s.expectRun(101, 0)
		s.scheduler.Delete(s.client, id)
		s.expectRun(102, id+1)
	}
}

func TestAChangedScheduleKeepsItsJobAndOwesNoRun(t *testing.T) {
	s := newScheduledShop(t)
	s.expectRun(110, 1)
	s.scheduler.SetSchedules(map[string]uint32{"tick": 2}, 200)
	s.scheduler.SetSchedules(map[string]uint32{"tick": 3}, 50) // the clock was set back
	s.restart()
	equal(t, "state", s.scheduler.Schedule("tick"), tube.Schedule{Last: 200, Job: 1, Version: 3})

	s.scheduler.SetSchedules(nil, 300)
	s.restart()
	s.expectRun(400, 0)
	equal(t, "state", s.scheduler.Schedule("tick"), tube.Schedule{})
}

func TestASkippedRunLeavesNoTubeBehind(t *testing.T) {
	for level, stays := range map[int]bool{2: true, 3: false} {
		s := newScheduledShop(t, tube.Policy{Match: "*", MaxBytes: 1})
		s.scheduler.SetLevel(level)
		s.scheduler.Disconnect(s.client)
		s.expectRun(101, 0)
		equal(t, "the tube exists", s.scheduler.Exists("a"), stays)
	}
}
