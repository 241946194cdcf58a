package tube_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"beanpole/tube"
)

func (s *shop) count(state tube.State) int {
	stats := s.scheduler.Stats()
	return stats.Jobs.ByState[state]
}

func TestADepartedClientsJobsGoBackInSlices(t *testing.T) {
	const jobs = 1000
	s := newShop(t)
	for range jobs {
		s.expectReserve(s.put(""))
	}
	other := s.worker("b")
	s.scheduler.Reserve(other, s.scheduler.Now()+1)
	s.scheduler.Depart(s.client)
	equal(t, "ready at once", s.count(tube.Ready), 256)
	equal(t, "connections", s.scheduler.Stats().Connections, 1)

	s.scheduler = s.restore(t, write(t, s.scheduler.Snapshot(), func() {}), s.scheduler.Digest())
	s.scheduler.Advance(s.scheduler.Now()+2, 10)
	s.expectWakes(t, wake{client: other.ID(), outcome: tube.TimedOut}) // it did not wait for the rest
	equal(t, "ready after a slice", s.count(tube.Ready), 256+9)

	s.wait(0)
	equal(t, "ready in the end", s.count(tube.Ready), jobs)
	equal(t, "timeouts", s.scheduler.Stats().Timeouts, 0)
	equal(t, "the client", s.scheduler.Client(s.client.ID()), nil)
	equal(t, "checking", s.scheduler.Check(), nil)
}

func TestKeysAreReadInSlicesWhileJobsMove(t *testing.T) {
	const jobs, keys = 9000, 3000
	body := func(i int) string { return fmt.Sprintf(`{"key":%d,"n":%d}`, i%keys, i) }
	s := newShop(t, tube.Policy{Match: "a", UniqueBy: "n"})
	for i := range jobs {
		s.put(body(i))
	}
	s.scheduler.SetPolicies([]tube.Policy{{Match: "a", UniqueBy: "key"}})
	slices := uint64(0)
	for ; s.scheduler.readSomeKeys(); slices++ {
		// The last jobs go to the front, which has been read already.
		s.scheduler.ReserveJob(s.client, jobs-slices)
		s.scheduler.Release(s.client, jobs-slices, 0, uint32(slices%2))
		s.scheduler.Delete(s.client, 1+slices)
		equal(t, "checking", s.scheduler.Check(), nil)
	}
	if slices < 3 || s.scheduler.PutAwaitsKeys("a") {
		t.Fatalf("the keys were read in %d slices", slices)
	}

	// Each key stays a duplicate until its last job has gone.
	for i := int(slices); i < jobs; i++ {
		if id := s.put(body(i)); id > jobs || int(id-1)%keys != i%keys {
			t.Fatalf("a copy of job %d was answered with %d", i+1, id)
		}
		s.scheduler.Delete(s.client, uint64(i+1))
	}
	equal(t, "a key whose jobs have gone", s.put(body(0)), jobs+1)
	equal(t, "checking", s.scheduler.Check(), nil)
}

func TestAPutBeforeTheKeysAreReadIsAnsweredRightly(t *testing.T) {
	const jobs = 5000
	s := newShop(t)
	for i := range jobs {
		s.put(strconv.Itoa(i))
	}
	before := s.scheduler.Memory()
	s.scheduler.SetPolicies([]tube.Policy{{Match: "a", Unique: true}})
	s.scheduler.readSomeKeys()
	equal(t, "a put must wait after one slice", s.scheduler.PutAwaitsKeys("a"), true)
	equal(t, "the last job's copy", s.put(strconv.Itoa(jobs-1)), jobs)
	if perJob := (s.scheduler.Memory() - before) / jobs; perJob < 32 || perJob > 44 {
		t.Errorf("the index is counted as %d bytes a job", perJob)
	}
}

func TestAListOfTubesGoesOnWhileTheyComeAndGo(t *testing.T) {
	s := newShop(t)
	for _, name := range []string{"b", "c", "d", "e"} {
		s.scheduler.Watch(s.client, name)
	}
	list := s.scheduler.ListTubes()
	var names []string
	for name, ok := list.Next(); ok; name, ok = list.Next() {
		if names = append(names, name); name == "a" {
			s.scheduler.Ignore(s.client, "b")
			s.scheduler.Ignore(s.client, "c")
			s.scheduler.Watch(s.client, "b")
		}
	}
	equalSlices(t, "the list", names, []string{tube.DefaultTube, "a", "d", "e"})
	equalSlices(t, "a new list", slices.Collect(s.scheduler.Tubes()), []string{tube.DefaultTube, "a", "d", "e", "b"})
}

// BenchmarkServe times a job, when one disconnect frees a job in each of many awaited tubes.
func BenchmarkServe(b *testing.B) {
	for _, tubes := range []int{100, 16_000} {
		b.Run(fmt.Sprint("tubes=", tubes), func(b *testing.B) {
			for b.Loop() {
				s := tube.New(start, tube.Config{Wake: func(*tube.Client, tube.Outcome, *tube.Job) {}})
				holder := s.Connect(0)
				for i := range tubes {
					name, waiter := strconv.Itoa(i), s.Connect(uint64(i+1))
					s.Use(holder, name)
					s.ReserveJob(holder, s.Put(holder, &tube.NewJob{TTR: 60}))
					s.Watch(waiter, name)
					s.Reserve(waiter, tube.Never)
				}
				s.Disconnect(holder)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*tubes), "ns/job")
		})
	}
}
