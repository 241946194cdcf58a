//go:build linux

package tube_test

import (
	"fmt"
	"math"
	"runtime"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"beanpole/tube"
)

// threadTime returns the CPU time of a thread, which other programs disturb less than they
// do the clock. The caller must be locked to its thread.
func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // Linux always has this clock
	return time.Duration(now.Nano())
}

// grouped returns a scheduler with so many jobs in each of so many groups.
func grouped(p tube.Policy, groups, jobs int) (*tube.Scheduler, *tube.Client) {
	p.Match = "*"
	s := tube.New(start, tube.Config{Policies: []tube.Policy{p}})
	c := s.Connect(1)
	for i := range groups * jobs {
		s.Put(c, &tube.NewJob{Priority: 1024, TTR: math.MaxUint32, Keys: keysOf(keyed(i%groups), s.UsedKeyRules(c))})
	}
	return s, c
}

// reserveOneOfEach takes each group's turn, and deletes that job if told to.
func reserveOneOfEach(s *tube.Scheduler, c *tube.Client, groups int, deletes bool) {
	for range groups {
		if _, job := s.Reserve(c, 0); deletes {
			s.Delete(c, job.ID)
		}
	}
}

// hotGroups has the jobs go round the open groups. The others are at their limit.
func hotGroups(tb testing.TB, groups, open int) func() {
	s, c := grouped(tube.Policy{GroupBy: byKey, GroupConcurrency: 1, ExpireAfter: 3600 * tube.Second}, groups, 2)
	reserveOneOfEach(s, s.Connect(2), groups-open, false)
	name, next := make([]byte, 0, 32), 0
	return func() {
		key := groups - open + next
		name, next = strconv.AppendInt(name[:0], int64(key), 10), (next+1)%open
		s.Advance(s.Now()+1, 0)
		s.Put(c, &tube.NewJob{Priority: 1024, TTR: 60, Keys: tube.Keys{Group: c.InternGroup(name), GroupRule: s.UsedKeyRules(c).Group.ID}})
		if _, job := s.Reserve(c, 0); job == nil || !s.Delete(c, job.ID) {
			tb.Fatal("no group is open")
		}
	}
}

func TestAJobOfAKnownGroupDoesNotAllocate(t *testing.T) {
	equal(t, "allocations", testing.AllocsPerRun(1000, hotGroups(t, 100, 10)), 0)
}

func BenchmarkGroups(b *testing.B) {
	for _, groups := range []int{100, 100_000, 1_000_000} {
		for _, open := range []int{10, groups} {
			b.Run(fmt.Sprintf("%d of %d open", open, groups), func(b *testing.B) {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				b.ReportAllocs()
				cycle := hotGroups(b, groups, open)
				runtime.GC()
				began := threadTime()
				for b.Loop() {
					cycle()
				}
				b.ReportMetric(float64(threadTime()-began)/float64(b.N), "cpu-ns/op")
			})
		}
	}
}

// BenchmarkSlices reports the longest call of work that is done in slices.
func BenchmarkSlices(b *testing.B) {
	const million, budget = 1_000_000, 1024
	rated := tube.Policy{GroupBy: byKey, GroupRate: 1, GroupPeriod: tube.Second}
	for _, c := range []struct {
		name          string
		before, after tube.Policy
	}{
		{"regroup", tube.Policy{}, tube.Policy{GroupBy: byKey}},
		{"ungroup", tube.Policy{GroupBy: byKey}, tube.Policy{}},
		{"expire", tube.Policy{GroupBy: byKey, ExpireAfter: 1}, tube.Policy{GroupBy: byKey, ExpireAfter: 1}},
		{"expire to", tube.Policy{ExpireAfter: 1, ExpireTo: "b"}, tube.Policy{ExpireAfter: 1, ExpireTo: "b"}},
		{"reserve and end rates", rated, rated},
	} {
		b.Run(c.name, func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			var longest, total time.Duration
			timed := func(call func()) {
				began := threadTime()
				call()
				took := threadTime() - began
				longest, total = max(longest, took), total+took
			}
			for range b.N {
				s, client := grouped(c.before, million, 1)
				if c.before.GroupRate > 0 {
					for range million / 100 {
						timed(func() { reserveOneOfEach(s, client, 100, true) })
					}
				}
				runtime.GC()
				c.after.Match = "*"
				timed(func() { s.SetPolicies([]tube.Policy{c.after}) })
				for s.NextAlarm() != tube.Never {
					timed(func() { s.Advance(start+tube.Second, budget) })
				}
				for h := (&host{Scheduler: s}); s.MayLackKeys(); {
					timed(func() { h.readSomeKeys() })
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(longest.Seconds()*1000, "longest-cpu-ms")
			b.ReportMetric(total.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// BenchmarkGroupMemory compares the heap with what is charged, for each job. With rates,
// the jobs are gone, and each has left a group and a reservation.
func BenchmarkGroupMemory(b *testing.B) {
	for _, c := range []struct {
		name   string
		policy tube.Policy
		groups int
	}{
		{"plain", tube.Policy{}, 1},
		{"expiring", tube.Policy{ExpireAfter: 60 * tube.Second}, 1},
		{"one group", tube.Policy{GroupBy: byKey}, 1},
		{"own groups", tube.Policy{GroupBy: byKey}, 1_000_000},
		{"rates", tube.Policy{GroupBy: byKey, GroupRate: 1, GroupPeriod: tube.Second}, 1_000_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			const jobs = 1_000_000
			for range b.N {
				base := heapBytes()
				s, client := grouped(c.policy, c.groups, jobs/c.groups)
				if c.policy.GroupRate > 0 {
					reserveOneOfEach(s, client, jobs, true)
				}
				b.ReportMetric(float64(heapBytes()-base)/jobs, "heap-B/job")
				b.ReportMetric(float64(s.Memory())/jobs, "charged-B/job")
				(&rig{scheduler: &host{Scheduler: s}}).expectEmptying(b, client)
				b.ReportMetric(float64(heapBytes()-base)/1024, "left-KiB")
				runtime.KeepAlive(s)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
