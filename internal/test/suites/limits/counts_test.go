package limits_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

func TestConnections(t *testing.T) {
	t.Parallel()
	overBoth(t, func(t *testing.T, dial transport) {
		s := start(t, "--max-connections", "3")
		open := []*testbed.Client{plain(s), secure(s), dial(s)}
		for _, c := range open {
			c.Put(0, 0, 60, "in")
		}
		for range 3 {
			if got := rest(t, dial(s)); got != refused+"\r\n" {
				t.Errorf("a connection too many got %q", got)
			}
		}
		s.wantRefusals("connections", 3, "too many are open")
		open[1].Expect("delete 1", "DELETED")

		_ = open[2].Close()
		testbed.Eventually(t, "a place to be free", func() bool {
			c := dial(s)
			_, _ = fmt.Fprint(c, "delete 2\r\nquit\r\n")
			return rest(t, c) == "DELETED\r\n"
		})
	})
}

// The access suite has the rest of this behaviour, but may run with a shorter timeout.
func TestAHandshakeMayTakeTenSeconds(t *testing.T) {
	t.Parallel()
	s := start(t)
	began := time.Now()
	rest(t, testbed.Dial(t, s.secure))
	if waited := time.Since(began); waited < 10*time.Second {
		t.Errorf("the connection was closed after only %v", waited)
	}
	s.wantRefusals("handshake", 1, "a TLS handshake failed")
}

func TestWatches(t *testing.T) {
	t.Parallel()
	const limit = 10_000
	s := start(t)
	c := s.Dial()
	if n := watchMany(c, "t", limit+5); n != limit-1 { // beside the default tube
		t.Fatalf("%d watches were accepted, want %d", n, limit-1)
	}
	s.wantRefusals("watches", 6, "watches too many tubes")
	c.Expect("watch more", refused)
	c.Expect("stats-tube more", "NOT_FOUND")
	c.Expect("watch t0", "WATCHING 10000")
	c.Expect("ignore t0", "WATCHING 9999")
	c.Expect("watch more", "WATCHING 10000")
	s.Dial().Expect("watch other", "WATCHING 2")
}

func watchMany(c *testbed.Client, prefix string, n int) (accepted int) {
	var commands []string
	for i := range n {
		commands = append(commands, fmt.Sprint("watch ", prefix, i))
	}
	return pipeline(c, commands, "WATCHING")
}

func TestJobSize(t *testing.T) {
	t.Parallel()
	s := start(t, "-z", "10")
	c := s.Dial()
	c.Put(0, 0, 60, strings.Repeat("x", 10))
	for range 50 {
		c.Expect(testbed.PutCommand(0, 0, 60, "\r\ndelete 1\r\n"), "JOB_TOO_BIG")
	}
	c.Expect("peek 1", "FOUND 1 10")
	s.wantRefusals("job_size", 50, "its body is too large")
}

func TestAFloodOfOneRefusalHidesNoOther(t *testing.T) {
	t.Parallel()
	s := start(t, "-z", "0", "--max-connections", "1")
	c := s.Dial()
	for range 200 {
		c.Expect(testbed.PutCommand(0, 0, 60, "x"), "JOB_TOO_BIG")
	}
	rest(t, s.Dial())
	s.wantRefusals("job_size", 200, "its body is too large")
	s.wantRefusals("connections", 1, "too many are open")
}

func TestBadLimitsAreRefused(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{
		"--max-memory=512", "--max-memory=1,5GB", "--max-memory=-1GB", "--max-memory=much", "--max-memory=",
		"--max-connections=0", "--max-connections=1e3",
	} {
		name, _, _ := strings.Cut(flag, "=")
		if code, output := testbed.Run(t, "-l", "127.0.0.1", "-p", "0", flag); code != 5 || !strings.Contains(output, name) {
			t.Errorf("%s: exited with %d and %q", flag, code, output)
		}
	}
}
