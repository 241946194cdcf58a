package bodies

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestTheCacheKeepsItsLimit(t *testing.T) {
	for _, limit := range []int64{1, 40 << 10, 1 << 20} {
		r, random := newRig(t, limit), rand.New(rand.NewPCG(1, uint64(limit)))
		for range 3000 {
			name := fmt.Sprint(random.IntN(8))
			if len(r.queues[name]) > 0 && random.IntN(5) < 2 {
				r.work(name)
			} else {
				r.put(name, 1, random.IntN(1<<random.IntN(18)))
			}
			if r.pass(); r.Stats().Bytes > limit {
				t.Fatalf("a cache of %d bytes has %d", limit, r.Stats().Bytes)
			}
		}
		r.rest(0)
		r.expectNothingHeld()
		if stats := r.Stats(); stats.Absent == 0 || stats.Absent+r.Count() != len(r.jobs) {
			t.Errorf("of %d jobs, %d are in the cache and %d absent", len(r.jobs), r.Count(), stats.Absent)
		}
	}
}

func TestALowerLimitDropsBodies(t *testing.T) {
	r := newRig(t, 0)
	r.put("a", 1000, 1000)
	if r.SetLimit(100 << 10); r.Stats().Bytes > 100<<10 || r.Count() == 0 {
		t.Errorf("%d bodies stay, with %d bytes", r.Count(), r.Stats().Bytes)
	}
}

func TestABacklogLeavesRoomForAQueueThatMoves(t *testing.T) {
	r := newRig(t, 1<<20)
	r.put("backlog", 5000, 1000)
	r.put("busy", 100, 1000)
	for range 20_000 {
		r.put("busy", 1, 1000)
		r.work("busy")
	}
	if stats := r.Stats(); stats.Misses > 0 || len(r.cache.order) > 3*r.Count() {
		t.Errorf("%d reserves missed, and %d bodies have %d places in line", stats.Misses, r.Count(), len(r.cache.order))
	}
}

func TestReadingAheadServesManyTubesFromASmallCache(t *testing.T) {
	const limit, jobs = 1 << 20, 12_000
	for _, tubes := range []int{1, 10, 40} {
		r := newRig(t, limit)
		for i := range tubes {
			r.put(fmt.Sprint(i), jobs/tubes, 500)
		}
		absent := uint64(r.Stats().Absent)
		for i := range jobs {
			r.work(fmt.Sprint(i % tubes))
			r.pass()
		}
		// Each body is read about once, and before its reserve.
		if stats := r.Stats(); absent < jobs*3/4 || stats.Misses > jobs/50 || stats.Reads > jobs {
			t.Errorf("%d tubes with %d absent bodies: %+v", tubes, absent, stats)
		}
		r.expectNothingHeld()
	}
}

func TestReadingAheadForgetsIdleTubes(t *testing.T) {
	r := newRig(t, 1)
	for i := range 2 * maxWindows {
		r.put(fmt.Sprint(i), 2, 0)
		r.work(fmt.Sprint(i))
	}
	if n := len(r.readAhead.windows); n > maxWindows {
		t.Errorf("%d tubes have windows", n)
	}
}
