package limits_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

const mib = 1 << 20

// A capped is a server whose peak of resident memory is checked as the test ends.
type capped struct {
	*server
	limit int
}

func startCapped(t *testing.T, limitMiB int, flags ...string) capped {
	t.Helper()
	s := start(t, append([]string{"-z", fmt.Sprint(8 * mib), "--max-memory", fmt.Sprint(limitMiB, "MiB")}, flags...)...)
	t.Cleanup(func() {
		peak, bound := s.MiB("VmHWM"), 1.25*float64(limitMiB)+50
		if t.Logf("resident memory peaked at %.0f MiB, of %.0f allowed", peak, bound); peak > bound {
			t.Fail()
		}
	})
	return capped{s, limitMiB * mib}
}

func put(size int) string { return testbed.PutCommand(0, 0, 60, strings.Repeat("x", size)) }

// fill puts jobs until one is refused, and returns how many were not.
func (s capped) fill(c *testbed.Client, size int) (jobs int) {
	s.t.Helper()
	batch := slices.Repeat([]string{put(size)}, max(1, min(2000, mib/size)))
	for jobs*size <= s.limit {
		n := pipeline(c, batch, "INSERTED")
		if jobs += n; n < len(batch) {
			if len(batch) == 1 {
				return jobs
			}
			batch = batch[:1] // a batch's own buffers took some of the room
		}
	}
	s.t.Fatalf("%d jobs of %d bytes were accepted", jobs, size)
	return 0
}

// awaitRoom tries a put until it is accepted.
func awaitRoom(t *testing.T, c *testbed.Client, size int) {
	t.Helper()
	testbed.Eventually(t, "room for a put", func() bool {
		time.Sleep(200 * time.Millisecond) // each try is megabytes
		line, _ := c.Do(put(size))
		return line != refused
	})
}

// offer sends what the server will take, which may close the connection for it.
func offer(c *testbed.Client, text string) {
	_ = c.SetDeadline(time.Now().Add(testbed.Patience))
	_, _ = fmt.Fprint(c, text)
}

func TestPutsStopAtTheLimitAndResume(t *testing.T) {
	t.Parallel()
	for _, size := range []int{100, 5000, 65_537, 4 * mib} {
		t.Run(fmt.Sprint(size, " bytes"), func(t *testing.T) {
			s := startCapped(t, 64)
			producer := s.Dial()
			jobs := s.fill(producer, size)
			if jobs*size < s.limit/3 {
				t.Errorf("only %d jobs fit", jobs)
			}
			before := s.metric(testbed.Refusals("memory"))
			for range 20 {
				producer.Expect(put(2*size), refused)
			}
			s.wantRefusals("memory", before+20, "the memory limit is reached")

			worker := secure(s.server)
			worker.Expect("watch other", "WATCHING 2")
			for id := 1; id <= min(200, jobs/4); id++ {
				worker.Expect("reserve", fmt.Sprint("RESERVED ", id, " ", size))
				worker.Expect(fmt.Sprint("delete ", id), "DELETED")
			}
			_ = worker.Close()
			awaitRoom(t, producer, size)
		})
	}
}

func TestMemoryIsReusedAcrossSizes(t *testing.T) {
	t.Parallel()
	s := startCapped(t, 64, "-b", t.TempDir(), "-F")
	c := s.Dial()
	for _, size := range []int{300, 2 * mib, 9000, 70_000, 1000, 7 * mib} {
		c.Expect("flush-tube default", fmt.Sprint("FLUSHED ", s.fill(c, size)))
	}
}

// stall sends all of a put but its end, and returns a function that sends that
// and gets the reply.
func stall(c *testbed.Client, size int) (finish func() string) {
	upload := put(size) + "\r\n"
	c.Send(upload[:len(upload)-100])
	return func() string {
		c.Send(upload[len(upload)-100:])
		line, _ := c.Reply()
		c.Expect("list-tube-used", "USING default")
		return line
	}
}

func TestAStalledUploadCountsButNotForEver(t *testing.T) {
	t.Parallel()
	overBoth(t, func(t *testing.T, dial transport) {
		s := startCapped(t, 12)
		finish := stall(dial(s.server), 7*mib)
		testbed.Eventually(t, "the upload to arrive", func() bool { return s.metric("beanpole_memory_bytes") > 7*mib })
		producer := s.Dial()
		producer.Expect(put(6*mib), refused)
		awaitRoom(t, producer, 6*mib)
		s.wantRefusals("stalled", 1, "slow to arrive")
		if line := finish(); line != refused {
			t.Errorf("the stalled upload got %q", line)
		}
	})
}

func TestACrowdOfUploadsIsNotStored(t *testing.T) {
	t.Parallel()
	overBoth(t, func(t *testing.T, dial transport) {
		s := startCapped(t, 16, "-z", fmt.Sprint(16*mib))
		var crowd []func() string
		for range 20 {
			crowd = append(crowd, stall(dial(s.server), 4*mib))
		}
		// Those that were admitted began at different times, and go only while a put wants room.
		producer := s.Dial()
		testbed.Eventually(t, "every upload to be given up", func() bool {
			time.Sleep(200 * time.Millisecond) // each try is megabytes
			producer.Expect(put(16*mib), refused)
			return s.metric("beanpole_memory_bytes") < 4*mib
		})
		for _, finish := range crowd {
			if line := finish(); line != refused {
				t.Errorf("a stalled upload got %q", line)
			}
		}
	})
}

func TestUnsentRepliesCount(t *testing.T) {
	t.Parallel()
	overBoth(t, func(t *testing.T, dial transport) {
		s := startCapped(t, 16)
		c := s.Dial()
		// Each reply is larger than a socket's buffers, and outlives its job.
		readers := 0
		for ; readers < 30; readers++ {
			line, _ := c.Do(put(7 * mib))
			id, inserted := strings.CutPrefix(line, "INSERTED ")
			if !inserted {
				break
			}
			dial(s.server).Send("peek " + id + "\r\n")
			testbed.Eventually(t, "the peek", func() bool { return c.Stats("stats")["cmd-peek"] == id })
			c.Expect("delete "+id, "DELETED")
		}
		if readers == 30 {
			t.Fatal("no put was refused")
		}
		awaitRoom(t, c, 7*mib)
		s.AwaitLog("slow to read")
	})
}

func TestManyClientsThatNeverRead(t *testing.T) {
	t.Parallel()
	overBoth(t, func(t *testing.T, dial transport) {
		s := startCapped(t, 8)
		c := s.Dial()
		c.Expect(put(60_000), "INSERTED 1")
		s.fill(c, 1000)
		for range 200 {
			offer(dial(s.server), strings.Repeat("peek 1\r\n", 10_000))
		}
		s.AwaitLog("slow to read")
		c.Expect("delete 2", "DELETED")
	})
}

func TestIdleTLSConnectionsCount(t *testing.T) {
	t.Parallel()
	s := startCapped(t, 32)
	// Each has had use for its buffers, and falls silent after a read that filled one.
	text := strings.Repeat("x", 60_000) + "\r\n" + strings.Repeat("list-tube-used\r\n", 100)
	for range 700 {
		offer(secure(s.server), text)
	}
	s.AwaitLog("closing new connections: the memory limit")
	s.Dial().Expect("list-tube-used", "USING default")
}

func TestStalledHandshakesCount(t *testing.T) {
	t.Parallel()
	s := startCapped(t, 8)
	for range 100 {
		testbed.Dial(t, s.secure)
	}
	s.AwaitLog("closing new connections: the memory limit")
}

func TestWatchListsCount(t *testing.T) {
	t.Parallel()
	s := startCapped(t, 8)
	for i := range 30 {
		if n := watchMany(s.Dial(), fmt.Sprint(strings.Repeat("t", 180), i, "-"), 5000); n < 99 {
			t.Fatalf("a client could watch only %d tubes", n)
		}
	}
	s.AwaitLog("the memory limit is reached")
}

func TestManyShortWatchListsCount(t *testing.T) {
	t.Parallel()
	s := startCapped(t, 8)
	for i := range 700 {
		watchMany(s.Dial(), fmt.Sprint(strings.Repeat("t", 180), i, "-"), 99)
	}
	worker := s.Dial()
	worker.Expect("watch emails", "WATCHING 2")
	worker.Expect("watch reports", refused)
	worker.Expect("ignore emails", "WATCHING 1")
	worker.Expect("watch reports", "WATCHING 2")
}

func TestAListOfTubesNeedsRoom(t *testing.T) {
	t.Parallel()
	s := startCapped(t, 40)
	var watchers []*testbed.Client
	for i := range 5 {
		watchers = append(watchers, s.Dial())
		watchMany(watchers[i], fmt.Sprint(strings.Repeat("t", 190), i, "-"), 9000)
	}
	c := s.Dial()
	c.Expect("list-tubes", refused)
	s.wantRefusals("memory", 1, "refusing a list of tubes")
	watchers[0].Expect("list-tubes-watched", "OK 1789904")
	for _, watcher := range watchers[:3] {
		_ = watcher.Close()
	}
	testbed.Eventually(t, "room for the list", func() bool {
		_, list := c.Do("list-tubes")
		return strings.Count(list, "\n- ") == 1+2*9000
	})
}

func TestALogLargerThanTheLimitOpens(t *testing.T) {
	t.Parallel()
	const jobs = 100
	s := start(t, "-b", t.TempDir(), "-z", fmt.Sprint(mib), "-F")
	pipeline(s.Dial(), slices.Repeat([]string{put(mib)}, jobs), "INSERTED")
	s.Restart("--max-memory", "8MiB")

	c := secure(s)
	c.Expect(put(1), refused)
	for id := 1; id <= jobs; id++ {
		c.Expect("reserve-with-timeout 0", fmt.Sprint("RESERVED ", id, " ", mib))
		c.Expect(fmt.Sprint("delete ", id), "DELETED")
	}
	c.PutAfter(jobs, 0, 0, 60, "x")
	testbed.Eventually(t, "memory to come within the limit", func() bool { return s.MiB("VmRSS") < 1.25*8+50 })
}
