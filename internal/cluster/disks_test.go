package cluster

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASilentMembersDiskCountsForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := disks{self: 1, timing: Timing{}.withDefaults(), budget: new(budget), reported: map[uint64]reportedDisk{}}
		d.budget.capacity.Store(100)
		round := func(after time.Duration, want Room, probes ...Probe) {
			t.Helper()
			if time.Sleep(after); !d.beginRound() || d.beginRound() {
				t.Fatal("not exactly one round has begun")
			}
			if d.endRound(probes, fuzzRoster); d.room(fuzzRoster) != want || d.budget.smallest.Load() != want.Capacity {
				t.Errorf("the room is %v, and the budget has %d; want %v", d.room(fuzzRoster), d.budget.smallest.Load(), want)
			}
		}
		round(0, Room{50, "b"}, Probe{Report: &Report{ID: 2, Capacity: 50}})
		round(d.timing.Retry, Room{50, "b"})
		round(d.timing.Absent, Room{100, "a"})
	})
}
