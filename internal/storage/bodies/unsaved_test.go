package bodies

import (
	"slices"
	"testing"
)

func TestABodyStaysInMemoryUntilItIsSaved(t *testing.T) {
	const limit = 10_000
	r := newRig(t, limit)
	r.SavedBefore(1)
	ids := r.put("backlog", 40, 500)
	for i := range 40 { // each is about to be served, and pushes another out of the cache
		ids = append(ids, r.put(string(rune('A'+i)), 1, 500)...)
	}
	for _, saved := range []int{0, 30} {
		r.SavedBefore(ids[saved])
		for _, id := range ids[saved:] {
			r.expectBody(id)
		}
		if got := slices.Sorted(slices.Values(r.Unsaved())); !slices.Equal(got, ids[saved:]) {
			t.Errorf("with %d saved, these are not: %v", saved, got)
		}
	}
	if r.SavedBefore(r.lastID + 1); r.Memory() > limit || !r.Lacks(1) {
		t.Errorf("%d bytes are held once all are saved", r.Memory())
	}
}

func TestASnapshotThatBeganWithBodiesHasThemAll(t *testing.T) {
	r := newRig(t, 0)
	r.put("a", 1, 10)
	earlier := r.ForSnapshot()
	r.SavedBefore(1)
	_, inEarlier := earlier(1)
	if _, inLater := r.ForSnapshot()(1); !inEarlier || inLater {
		t.Errorf("the body is in the earlier snapshot: %t, and in the later: %t", inEarlier, inLater)
	}
}

func TestNothingWaitsForAStoreThatWasReplaced(t *testing.T) {
	r := newRig(t, 1)
	r.put("a", 5, 10)
	r.faults[1] = ErrLater
	ended := 0
	fetch := func(id uint64) { r.Fetch(ForWorker, []uint64{id}, func() { ended++ }) }
	rescue := func(id uint64) { r.Rescue(r.jobs[id], func([]byte, bool) { ended++ }) }
	fetch(1)
	r.pass()
	fetch(2)
	rescue(3)
	r.Start(r.now)
	fetch(4)
	rescue(5)

	next := New()
	next.Replace(r.Store)
	if asked, rescued := next.Rescues(); ended != 5 || asked != 2 || rescued != 2 {
		t.Errorf("%d have ended, and %d of %d rescues", ended, rescued, asked)
	}
}
