package tube

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"beanpole/internal/linearhash"
)

func TestJobBytesIsTheSizeOfAJobAndItsBucket(t *testing.T) {
	if size := unsafe.Sizeof(job{}) + linearhash.BucketBytes; size != jobBytes {
		t.Errorf("a job takes %d bytes, but jobBytes is %d", size, jobBytes)
	}
}

// The property test stays small. This one crosses chunks, and builds
// deep trees, in both directions.
func TestStorageGrowsAndShrinks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := New(0, Config{})
	c := s.Connect(1)
	sizes := map[uint64]uint32{}
	var ids []uint64
	put := func() {
		size := random.Uint32N(100)
		id := s.Put(c, &NewJob{Priority: random.Uint32N(500), Delay: random.Uint32N(3), TTR: 60, Body: make([]byte, size)})
		ids, sizes[id] = append(ids, id), size
	}
	remove := func() {
		i, last := random.IntN(len(ids)), len(ids)-1
		id := ids[i]
		if job := s.Describe(id); job == nil || job.Size != sizes[id] || !s.Delete(c, id) {
			t.Fatalf("job %d is lost or damaged", id)
		}
		ids[i], ids = ids[last], ids[:last]
	}

	steps := 0
	for _, goal := range []int{3 * chunkLen, chunkLen / 2, 2 * chunkLen, 0} {
		for len(ids) != goal {
			if balanceOf := random.IntN(4) > 0; len(ids) == 0 || balanceOf == (len(ids) < goal) {
				put()
			} else {
				remove()
			}
			if steps++; steps%250 == 0 || len(ids) == goal {
				if err := s.Check(); err != nil {
					t.Fatalf("after %d steps: %v", steps, err)
				}
			}
		}
	}
	if s.Memory() != 0 {
		t.Errorf("no jobs take %d bytes", s.Memory())
	}
}

func TestASteadyCycleDoesNotAllocate(t *testing.T) {
	s := New(0, Config{})
	c := s.Connect(1)
	for _, size := range []int{100, 1 << 20} {
		body := make([]byte, size)
		if n := testing.AllocsPerRun(1000, func() {
			s.Put(c, &NewJob{TTR: 60, Body: body})
			_, job := s.Reserve(c, 0)
			s.Delete(c, job.ID)
		}); n != 0 {
			t.Errorf("put, reserve and delete of %d bytes allocate %v times", size, n)
		}
	}
}

func TestTheIndexOfHoldsGrowsAndShrinks(t *testing.T) {
	const count = 20 * minReservationBuckets
	x, reservations := newReservationIndex(), make([]reservation, count)
	for i := range reservations {
		reservations[i].job = uint64(i) * 1000
		x.add(&reservations[i])
	}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		if res := &reservations[i]; x.find(res.job) != res || x.remove(res.job) != res || x.find(res.job) != nil || x.remove(res.job) != nil {
			t.Fatalf("the reservation of job %d is lost, or stays, with %d left", res.job, x.len)
		}
	}
	if x.len != 0 || len(x.buckets) != minReservationBuckets {
		t.Errorf("%d reservations remain in %d buckets", x.len, len(x.buckets))
	}
}
