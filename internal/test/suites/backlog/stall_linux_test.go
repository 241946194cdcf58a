package backlog_test

import (
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAReloadDuringAFilteredChangeStopsNoRead(t *testing.T) {
	t.Parallel()
	q := start(t, "group_by = 'tenant'", "--body-cache", "16MiB", "-z", "13000000")
	q.size = 13_000_000
	q.put(8)
	sweeper := q.Dial()
	sweeper.Send("flush-matching default ready grep=nomatch\r\n")
	testbed.Eventually(t, "the first read", func() bool { return q.metric(reads) > 0 })
	q.reload("group_by = 'name'")
	if line, _ := sweeper.Reply(); line != "FLUSHED 0" {
		t.Errorf("the sweep got %q", line)
	}
	q.work(1, 1)
}

func TestPeeksThatNobodyReadsKeepNoWorkerWaiting(t *testing.T) {
	t.Parallel()
	const jobs, peeks = 10, 40
	q := start(t, "", "--body-cache", "4MB", "--max-memory", "32MiB", "-z", "5000000")
	q.size = 5_000_000
	q.put(jobs)
	q.c.Expect("use other", "USING other")
	q.put(1)
	for i := range peeks {
		q.Dial().Send(fmt.Sprintf("peek %d\r\n", 1+i%jobs))
	}
	testbed.Eventually(t, "the peeks to begin", func() bool {
		return q.stat("current-connections") == 1+peeks && q.metric(reads) > 0
	})
	q.c.Expect("watch other", "WATCHING 2")
	q.c.Expect("ignore default", "WATCHING 1")
	q.work(jobs+1, jobs+1)
	if strings.Contains(q.Log(), "closing") {
		t.Error("the worker had to wait until other connections were closed")
	}
}
