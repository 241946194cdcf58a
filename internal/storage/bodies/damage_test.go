package bodies

import (
	"errors"
	"testing"

	"beanpole/tube"
)

func TestAnUnreadableBodyIsProbedUntilItRecovers(t *testing.T) {
	r := newRig(t, 1)
	ids := r.put("a", 3, 10)
	r.faults[1], r.faults[2] = errDisk, errDisk
	f := r.fetch(ForWorker, ids...)
	r.pass()
	r.expectBody(3)
	if !errors.Is(f.Err(1), errDisk) || f.Err(3) != nil || r.Damage(1) != Unreadable || r.tries[1] != 3 || r.tries[3] != 1 {
		t.Fatalf("job 1 has the error %v, after the reads %v", f.Err(1), r.tries)
	}
	f.Release()
	r.MarkSetAside(1)
	if r.rest(2*ProbeInterval + 1); r.tries[1] != 3*3 || r.Lacks(1) || len(r.recovered) > 0 {
		t.Fatalf("two probes have made the reads %v, and recovered %v", r.tries, r.recovered)
	}

	clear(r.faults)
	r.rest(ProbeInterval)
	if stats := r.Stats(); len(r.recovered) != 2 || !r.recovered[1] || r.recovered[2] || stats.Damaged != 0 || stats.FoundDamaged != 2 {
		t.Errorf("recovered %v, at %+v", r.recovered, stats)
	}
	if r.expectNothingHeld(); r.NextWork() != tube.Never {
		t.Error("the probes go on")
	}
}

func TestLostAndDeletedBodiesAreNotProbed(t *testing.T) {
	r := newRig(t, 1)
	r.faults[1], r.faults[2], r.faults[3] = ErrLost, errDisk, ErrChecksum
	f := r.fetch(ForWorker, r.put("a", 3, 10)...)
	r.pass()
	f.Release()
	r.delete(2)
	r.MarkLost(3)
	r.rest(5 * ProbeInterval)
	if r.Damage(1) != Lost || r.Damage(2) != Intact || r.Damage(3) != Lost || r.Stats().FoundDamaged != 3 {
		t.Errorf("the damage is %v, at %+v", r.damage.byJob, r.Stats())
	}
	if r.tries[1] != 1 || r.tries[2] != 3 || r.tries[3] != 3 || r.NextWork() != tube.Never {
		t.Errorf("the reads are %v, and the next work is at %d", r.tries, r.NextWork())
	}
}
