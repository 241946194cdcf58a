package tube_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"beanpole/tube"
)

// hotPaths each return a function that takes one job through its life, beside
// so many other things.
var hotPaths = []struct {
	name    string
	prepare func(tb testing.TB, size int) func()
	size    int // in a benchmark
}{
	{"empty", hotBacklog, 0},
	{"backlog", hotBacklog, 1_000_000},
	{"priorities", hotPriorities, 1_000_000},
	{"watches", hotWatches, 1000},
	{"pool", hotPool, 1000},
	{"workers", hotWorkers, 10_000},
}

var hotBody = make([]byte, 256)

func hotCycle(tb testing.TB, s *tube.Scheduler, c *tube.Client) func() {
	return func() {
		s.Put(c, &tube.NewJob{Priority: 1024, TTR: 60, Body: hotBody})
		_, job := s.Reserve(c, 0)
		if id := job.ID; s.Describe(id) == nil || !s.Delete(c, id) {
			tb.Fatalf("job %d is missing", id)
		}
	}
}

func hotBacklog(tb testing.TB, jobs int) func() {
	s := tube.New(0, tube.Config{})
	c := s.Connect(1)
	for range jobs {
		s.Put(c, &tube.NewJob{Priority: 1024, TTR: 60, Body: hotBody})
	}
	return hotCycle(tb, s, c)
}

// hotPriorities replaces jobs anywhere in the queue, not only at its ends.
func hotPriorities(tb testing.TB, jobs int) func() {
	s, random := tube.New(0, tube.Config{}), rand.New(rand.NewPCG(1, 1))
	c, ids := s.Connect(1), make([]uint64, jobs)
	for i := range ids {
		ids[i] = s.Put(c, &tube.NewJob{Priority: random.Uint32(), TTR: 60, Body: hotBody})
	}
	return func() {
		id := &ids[random.IntN(jobs)]
		if !s.Delete(c, *id) {
			tb.Fatalf("job %d is missing", *id)
		}
		*id = s.Put(c, &tube.NewJob{Priority: random.Uint32(), TTR: 60, Body: hotBody})
	}
}

func hotWatches(tb testing.TB, tubes int) func() {
	s := tube.New(0, tube.Config{})
	c := s.Connect(1)
	for i := range tubes {
		s.Watch(c, strconv.Itoa(i))
	}
	return hotCycle(tb, s, c)
}

func hotWorkers(tb testing.TB, workers int) func() { return hotWaiters(tb, workers, 0) }

func hotPool(tb testing.TB, tubes int) func() { return hotWaiters(tb, 100, tubes) }

// hotWaiters has each job go to a worker that waits for so many other tubes too.
func hotWaiters(tb testing.TB, workers, tubes int) func() {
	var woken *tube.Client
	s := tube.New(0, tube.Config{Wake: func(c *tube.Client, _ tube.Outcome, _ *tube.Job) { woken = c }})
	producer := s.Connect(1)
	for i := range workers {
		c := s.Connect(uint64(2 + i))
		for i := range tubes {
			s.Watch(c, strconv.Itoa(i))
		}
		s.Reserve(c, tube.Never)
	}
	cycle := func() {
		if id := s.Put(producer, &tube.NewJob{Priority: 1024, TTR: 60, Body: hotBody}); !s.Delete(woken, id) {
			tb.Fatalf("job %d went to no worker", id)
		}
		s.Reserve(woken, tube.Never)
	}
	for range 10 * workers { // a worker's first jobs may allocate
		cycle()
	}
	return cycle
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	for _, path := range hotPaths {
		if n := testing.AllocsPerRun(1000, path.prepare(t, min(path.size, 100))); n != 0 {
			t.Errorf("%s: a job allocates %v times", path.name, n)
		}
	}
}

func BenchmarkJob(b *testing.B) {
	for _, path := range hotPaths {
		b.Run(path.name, func(b *testing.B) {
			b.ReportAllocs()
			for cycle := path.prepare(b, path.size); b.Loop(); {
				cycle()
			}
		})
	}
}
