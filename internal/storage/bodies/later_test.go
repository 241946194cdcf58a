package bodies

import (
	"testing"

	"beanpole/tube"
)

func TestAFetchWaitsForABodyThatMayComeLater(t *testing.T) {
	r := newRig(t, 1)
	r.put("a", 2, 10)
	r.faults[1] = ErrLater
	waiting, other := r.fetch(ForWorker, 1), r.fetch(ForWorker, 2)
	r.rest(10 * laterInterval)
	if !waiting.Pending() || other.Pending() || !r.Lacks(1) || r.Stats().FoundDamaged != 0 || r.tries[1] < 10 || r.tries[1] > 12 {
		t.Fatalf("the fetch is pending: %t, after the reads %v, at %+v", waiting.Pending(), r.tries, r.Stats())
	}
	clear(r.faults)
	if r.rest(laterInterval); waiting.Pending() {
		t.Fatal("the body has come, and the fetch still waits")
	}
	r.expectBody(1)
	waiting.Release()
	other.Release()
	r.expectNothingHeld()
}

func TestAWaitForABodyEndsWithItsJobOrItsFetch(t *testing.T) {
	r := newRig(t, 1)
	r.put("a", 2, 10)
	r.faults[1], r.faults[2] = ErrLater, ErrLater
	ofDeleted, released := r.fetch(ForInspect, 1), r.fetch(ForWorker, 2)
	r.rest(laterInterval)
	r.delete(1)
	released.Release()
	if r.rest(laterInterval); ofDeleted.Pending() || r.NextWork() != tube.Never || !r.Lacks(2) {
		t.Errorf("the fetch is pending: %t; the next work is at %d; job 2 has the damage %d", ofDeleted.Pending(), r.NextWork(), r.Damage(2))
	}
	ofDeleted.Release()
	r.expectNothingHeld()
}

func TestABodyFromAnotherNodeIsNoLongerLost(t *testing.T) {
	r := newRig(t, 1)
	r.put("a", 1, 10)
	r.MarkLost(1)
	r.review(r.jobs[1], &Read{ID: 1, Body: bodyOf(1, 10), FromPeer: true}, r.now)
	if stats := r.Stats(); r.Damage(1) != Intact || stats.Repaired != 1 {
		t.Errorf("it has the damage %d, at %+v", r.Damage(1), stats)
	}
}
