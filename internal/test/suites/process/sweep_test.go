package process_test

import (
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// A turn of the loop has room for 1,024 jobs, so these take several.
func TestLongSweepsAreAnsweredInOrderAndSurviveAKill(t *testing.T) {
	const jobs = 3000
	s := testbed.Start(t, "-b", t.TempDir(), "-s65536")
	c := s.Dial()
	for range jobs {
		c.Put(0, 0, 600, "ready")
		c.Put(0, 600, 600, "delayed")
	}
	c.Expect("reserve", "RESERVED 1 5")
	c.Send("move-jobs default delayed later\r\nflush-tube default\r\npeek-ready\r\n")
	for _, want := range []string{"MOVED 3000", "FLUSHED 2999", "NOT_FOUND"} {
		if line, _ := c.Reply(); line != want {
			t.Fatalf("got %q, want %q", line, want)
		}
	}
	s.Restart()
	c = s.Dial()
	wantStats(t, c, "stats-tube default", "current-jobs-ready: 1", "current-jobs-delayed: 0")
	_, list := c.Do("list-jobs later delayed 2000")
	_, rest := c.Do("list-jobs later delayed 2000 " + list[strings.LastIndexByte(list, ' ')+1:len(list)-1])
	entries := strings.Split(list+rest, "- id: ")[1:]
	if len(entries) != jobs {
		t.Fatalf("%d jobs were moved, want %d", len(entries), jobs)
	}
	for i, entry := range entries {
		if id, _, _ := strings.Cut(entry, "\n"); id != strconv.Itoa(2*i+2) {
			t.Fatalf("job %s is in place %d", id, i)
		}
	}
}
