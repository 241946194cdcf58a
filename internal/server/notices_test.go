package server

import (
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"beanpole/tube"
)

func TestNoticesAreLimitedByKindAndTheRestIsCounted(t *testing.T) {
	var log strings.Builder
	now := 100 * tube.Second
	n := newNotices(zerolog.New(&log), &now)
	expect := func(lines int, last string) {
		t.Helper()
		if got := log.String(); strings.Count(got, "\n") != lines || !strings.Contains(got, last) {
			t.Fatalf("want %d lines, with %s, got:\n%s", lines, last, got)
		}
		log.Reset()
	}
	expire := func(jobs int) {
		for range jobs {
			n.add(tube.Notice{Kind: tube.EventExpire, Job: 7, Tube: "a"})
		}
	}

	expire(noticeLines + 5)
	expect(noticeLines, `"job":7,"tube":"a","message":"a job expired, and was deleted"`)
	n.add(tube.Notice{Kind: tube.EventDeadLetter, Job: 8, Tube: "a", To: "dead"})
	expect(1, `"job":8,"tube":"a","to":"dead"`)
	if now = n.countBy(now); now != 100*tube.Second+noticePeriod {
		t.Fatalf("the count is due at %d", now)
	}
	expect(0, "")
	if next := n.countBy(now); next != tube.Never {
		t.Errorf("it still has work at %d", next)
	}
	expect(1, `"jobs":5,`)

	expire(noticeLines + 2)
	expect(noticeLines, "")
	now += noticePeriod
	expire(1)
	expect(2, `"jobs":2,`)
}
