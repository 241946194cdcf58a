package bodies

import "testing"

func TestNoPurposeKeepsAnotherWaiting(t *testing.T) {
	all := []Purpose{ForWorker, ForUpkeep, ForInspect}
	for _, greedy := range all {
		r := newRig(t, 1)
		var held []*Fetch
		for _, id := range r.put("a", 3, share+1) {
			held = append(held, r.fetch(greedy, id))
		}
		r.rest(0)
		for _, purpose := range all {
			for _, size := range []int{maxReused, share + 1} {
				if purpose == greedy && size > maxReused {
					continue
				}
				f := r.fetch(purpose, r.put("b", 1, size)...)
				if r.pass(); f.Pending() {
					t.Fatalf("purpose %d keeps %d bytes for purpose %d waiting", greedy, size, purpose)
				}
				r.expectBody(r.lastID)
				f.Release()
			}
		}
		for _, f := range held {
			f.Release()
		}
		r.rest(0)
		r.expectNothingHeld()
	}
}

func TestClientsPassTheirShareOnlyWhileMemoryHasRoom(t *testing.T) {
	r := newRig(t, 1)
	ids := r.put("a", 3, share)
	first, second, third := r.fetch(ForInspect, ids[0]), r.fetch(ForInspect, ids[1]), r.fetch(ForInspect, ids[2])
	if r.rest(0); first.Pending() || !second.Pending() || !r.AwaitsMemory() {
		t.Fatal("only the first should have ended")
	}
	r.spare = 2 * share
	if r.rest(0); second.Pending() || !third.Pending() {
		t.Fatal("memory has room for exactly two")
	}
	first.Drop()
	if r.rest(0); !r.Lacks(ids[0]) || !third.Pending() {
		t.Fatal("a dropped fetch should keep its claim, and no body")
	}
	first.Release()
	if r.rest(0); third.Pending() || r.AwaitsMemory() {
		t.Error("the third still waits")
	}
}

func TestAWorkerGetsTheNextFreeRead(t *testing.T) {
	r := newRig(t, 1)
	for _, id := range r.put("a", 3*MaxReads, 10) {
		r.fetch(ForUpkeep, id)
	}
	if r.Start(0); len(r.running) != MaxReads {
		t.Fatalf("%d reads run at once", len(r.running))
	}
	f := r.fetch(ForWorker, r.put("b", 1, share)...)
	r.running[0]()
	r.running = nil
	r.Deliver(0)
	if r.pass(); f.Pending() {
		t.Error("the worker waits behind the upkeep")
	}
}

func TestFetchesShareARead(t *testing.T) {
	r := newRig(t, 1)
	ids, calls := r.put("a", 2, 10), 0
	cancelled := r.Fetch(ForWorker, []uint64{ids[0]}, func() { t.Error("a cancelled fetch has ended") })
	kept := r.Fetch(ForInspect, []uint64{ids[0], ids[1]}, func() { calls++ })
	r.delete(ids[1])
	r.Start(0)
	cancelled.Release()
	r.rest(0)
	if r.expectBody(ids[0]); calls != 1 || r.tries[ids[0]] != 1 || r.tries[ids[1]] != 0 {
		t.Errorf("%d calls, after the reads %v", calls, r.tries)
	}
	kept.Release()
	r.expectNothingHeld()
}

func TestOnlyAWorkersBodyEntersTheCache(t *testing.T) {
	r := newRig(t, 1)
	ids := r.put("a", 2, 10)
	r.SetLimit(1 << 20)
	for i, purpose := range []Purpose{ForWorker, ForInspect} {
		f := r.fetch(purpose, ids[i])
		f.Wait()
		r.expectBody(ids[i])
		r.Deliver(0)
		if f.Release(); r.Lacks(ids[i]) != (purpose == ForInspect) {
			t.Errorf("after a fetch for purpose %d, Lacks is %t", purpose, r.Lacks(ids[i]))
		}
	}
}
