package tube_test

import (
	"strconv"
	"testing"

	"beanpole/tube"
)

// holding returns a scheduler with two clients. Each holds n jobs: the first in
// the tube b, and the second in a. Both put to a.
func holding(n int) (s *tube.Scheduler, clients [2]*tube.Client) {
	s = tube.New(start, tube.Config{})
	for i, name := range []string{"b", "a"} {
		c := s.Connect(uint64(i + 1))
		s.Use(c, name)
		for range n {
			s.ReserveJob(c, s.Put(c, &tube.NewJob{TTR: 60}))
		}
		s.Use(c, "a")
		clients[i] = c
	}
	return s, clients
}

func TestHoldsInUsedFollowsEveryReservation(t *testing.T) {
	const jobs = 140 // more than are looked through
	s := newShop(t)
	held := map[string]int{}
	check := func() {
		t.Helper()
		equal(t, "check", s.scheduler.Check(), nil)
		for name, n := range held {
			s.scheduler.Use(s.client, name)
			equal(t, "it holds more than it does", s.client.HoldsInUsed(n), false)
			equal(t, "it holds as many as it does", n == 0 || s.client.HoldsInUsed(n-1), true)
		}
	}
	other := s.worker("a")
	for range jobs {
		s.scheduler.ReserveJob(other, s.put(""))
	}
	for range 2 {
		var ids []uint64
		for i := range jobs {
			name := []string{"a", "b", "a"}[i%3]
			s.scheduler.Use(s.client, name)
			ids = append(ids, s.scheduler.ReserveJob(s.client, s.put("")).ID)
			held[name]++
			check()
		}
		s.scheduler = s.restore(t, write(t, s.scheduler.Snapshot(), func() {}), s.scheduler.Digest())
		s.client = s.scheduler.Client(s.client.ID())
		for _, id := range ids {
			held[s.scheduler.Describe(id).Tube]--
			s.scheduler.Delete(s.client, id)
			check()
		}
	}
}

func BenchmarkHoldsInUsed(b *testing.B) {
	for _, n := range []int{0, 1, 128, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			_, clients := holding(n)
			for b.Loop() {
				clients[0].HoldsInUsed(0)
			}
		})
	}
}

func BenchmarkCycleWhileHolding(b *testing.B) {
	for _, n := range []int{0, 1, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			s, clients := holding(n)
			for c := clients[0]; b.Loop(); {
				s.Delete(c, s.ReserveJob(c, s.Put(c, &tube.NewJob{TTR: 60})).ID)
			}
		})
	}
}
