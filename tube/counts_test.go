package tube

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestCountsOfAnySizeFollowTheirJobs(t *testing.T) {
	random, jobs := rand.New(rand.NewPCG(1, 2)), newTable()
	want := map[uint64]*jobCounts{}
	for id := uint64(1); id <= 3*chunkLen; id++ {
		var all jobCounts
		all[random.IntN(counters)] = []uint32{0, 1, maxPacked, maxPacked + 1, math.MaxUint32}[random.IntN(5)]
		if id < chunkLen { // so that spilled counts will move into a chunk that has none
			all = jobCounts{}
		}
		jobs.setCounts(jobs.add(id), &all)
		want[id] = &all
	}
	for place := ref(1); jobs.last > 0; place = 1 + ref(random.Uint32N(max(1, uint32(jobs.last)))) {
		id := jobs.at(place).id
		var s Status
		jobs.readCounts(place, &s)
		if got := (jobCounts{s.Reserves, s.Timeouts, s.Releases, s.Buries, s.Kicks}); got != *want[id] {
			t.Fatalf("job %d has the counts %v, want %v", id, got, *want[id])
		}
		if random.IntN(4) == 0 || place == 1 {
			jobs.remove(place)
			continue
		}
		c, delta := counter(random.IntN(counters)), 2*random.IntN(2)-1
		jobs.addCount(place, c, delta)
		want[id][c] += uint32(delta)
	}
	if jobs.memory() != 0 {
		t.Errorf("no jobs take %d bytes", jobs.memory())
	}
}
