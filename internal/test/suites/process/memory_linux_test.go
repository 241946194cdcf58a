package process_test

import (
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// Keys of /proc/PID/status. Memory that is allocated but never written to shows
// only in the second.
const (
	resident = "RssAnon"
	mapped   = "VmData"
)

// A measured is a server whose memory is compared with that at its start.
type measured struct {
	*testbed.Server
	t    *testing.T
	idle map[string]int
}

func startMeasured(t *testing.T, flags ...string) measured {
	t.Helper()
	t.Setenv("BEANPOLE_BINARY", "") // it may have the race detector, which never returns memory
	m := measured{testbed.Start(t, flags...), t, map[string]int{}}
	for _, key := range []string{resident, mapped} {
		m.idle[key] = m.grownMiB(key)
	}
	return m
}

func (m measured) grownMiB(key string) int {
	m.t.Helper()
	kiB, err := strconv.Atoi(status(m.t, m.Process, key)[0])
	if err != nil {
		m.t.Fatal(err)
	}
	return kiB>>10 - m.idle[key]
}

func (m measured) wantGrownAtMost(key string, most int) {
	m.t.Helper()
	if got := m.grownMiB(key); got > most {
		m.t.Errorf("%s grew by %d MiB, want at most %d", key, got, most)
	}
}

func (m measured) awaitReturn() {
	m.t.Helper()
	testbed.Eventually(m.t, "the memory to come back", func() bool { return m.grownMiB(resident) <= 8 })
}

func TestMemoryIsGivenBack(t *testing.T) {
	for name, flags := range map[string][]string{"memory only": {"--in-memory"}, "with a log": {"-F", "-b", t.TempDir()}} {
		t.Run(name, func(t *testing.T) {
			s := startMeasured(t, flags...)
			c := s.Dial()
			for range 500 {
				c.Put(0, 0, 60, strings.Repeat("x", 60000))
			}
			if full := s.grownMiB(resident); full < 25 {
				t.Fatalf("30 MB of jobs took only %d MiB", full)
			}
			for id := range 499 {
				c.Expect("delete "+strconv.Itoa(id+1), "DELETED")
			}
			s.awaitReturn()
		})
	}
}

func TestMemoryGrowsAsABodyArrives(t *testing.T) {
	s := startMeasured(t, "-z1073741824")
	var c *testbed.Client
	for range 4 {
		c = s.Dial()
		// The reply shows that the put, sent in the same piece, has been read.
		c.Send("list-tube-used\r\nput 0 0 60 1073741824\r\nthe start")
		c.Reply()
	}
	s.wantGrownAtMost(mapped, 128)
	s.wantGrownAtMost(resident, 8)

	c.Send(strings.Repeat("x", 32<<20))
	testbed.Eventually(t, "the body to take up memory", func() bool { return s.grownMiB(resident) >= 30 })
	s.wantGrownAtMost(mapped, 384)
	_ = c.Close()
	s.awaitReturn()
}

func TestRefusedInputIsNotStored(t *testing.T) {
	const size = 64 << 20
	for start, want := range map[string]string{
		"put 0 0 60 " + strconv.Itoa(size) + "\r\n":  "JOB_TOO_BIG",
		"put 0 -1 60 " + strconv.Itoa(size) + "\r\n": "BAD_FORMAT",
		"use x": "BAD_FORMAT",
	} {
		s := startMeasured(t)
		c := s.Dial()
		c.Send(start)
		c.Send(strings.Repeat("x", size))
		s.wantGrownAtMost(resident, 8)
		c.Expect("", want)
		work(c)
	}
}

func TestRepliesDoNotPileUp(t *testing.T) {
	s := startMeasured(t)
	other := s.Dial()
	other.Put(0, 0, 60, strings.Repeat("x", 60000))
	for range 8 {
		sendUntilBlocked(t, s.Dial(), "peek 1\r\n")
	}
	s.wantGrownAtMost(resident, 16)
	other.Expect("delete 1", "DELETED")
}
