package backlog_test

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// The bodies take 156 MiB, and the bound is that of docs/limits.md.
func TestNothingBringsTheBacklogIntoMemory(t *testing.T) {
	const jobs, boundMiB = 5000, 1.25*16 + 50
	t.Setenv("BEANPOLE_BINARY", "") // the race detector multiplies memory
	q := start(t, "", "--body-cache", "4MiB", "--max-memory", "16MiB", "-s", "4194304")
	q.size = 32 << 10
	for _, stage := range []struct {
		name string
		run  func()
	}{
		{"the puts", func() { q.fill(jobs) }},
		{"a search", func() { q.run("jobs default --grep job-4999.", 0, "\n4999 ") }},
		{"a dump", func() { q.run("dump /dev/null", 0, "dumped 5000 jobs") }},
		{"compaction", q.compact},
		{"a reload", func() { q.reload("unique = true\nkeep_finished = '1h'"); q.put(1) }},
		{"an upgrade in place", q.upgrade},
		{"a restart", func() { q.restart(); q.put(1) }},
		{"the work", func() { q.work(1, jobs) }},
	} {
		stage.run()
		if peak := q.MiB("VmHWM"); peak > boundMiB {
			t.Errorf("by the end of %s, the server had taken %.0f MiB", stage.name, peak)
		} else {
			t.Logf("%s: %.0f MiB", stage.name, peak)
		}
	}
}

// crowd puts bodies that no socket can take at once, and has workers ask for them.
func (q *queue) crowd(jobs int) (workers []*testbed.Client) {
	q.t.Helper()
	q.size = 8_000_000
	q.put(jobs)
	for range jobs {
		workers = append(workers, q.Dial())
		workers[len(workers)-1].Send("reserve\r\n")
	}
	return workers
}

func TestSlowWorkersGetLargeBodiesInTurn(t *testing.T) {
	const limitMiB = 64
	t.Setenv("BEANPOLE_BINARY", "")
	q := start(t, "", "--max-memory", fmt.Sprint(limitMiB, "MiB"), "-z", "8000000")
	workers := q.crowd(24)
	testbed.Eventually(t, "the first replies", func() bool { return q.metric(reads) > 1 && q.stat("current-jobs-ready") == 0 })
	time.Sleep(time.Second) // the workers are slow
	if n := q.metric(reads); n > 2*len(workers) {
		t.Errorf("%d bodies were read, and no worker has taken one", n)
	}
	var reading sync.WaitGroup
	for _, w := range workers {
		reading.Go(func() {
			if _, err := io.CopyN(io.Discard, w, int64(q.size)); err != nil {
				t.Error(err)
			}
		})
	}
	reading.Wait()
	if peak := q.MiB("VmHWM"); peak > 1.25*limitMiB+50 {
		t.Errorf("the server took %.0f MiB", peak)
	}
}

func TestWorkersThatNeverReadKeepNobodyWaiting(t *testing.T) {
	t.Parallel()
	// It has no --http, whose samples would wake it.
	s := testbed.Start(t, "-b", t.TempDir(), "-F", "--body-cache", "64kB", "--max-memory", "24MiB", "-z", "8000000")
	q := &queue{Server: s, t: t, c: s.Dial()}
	stalled := q.crowd(8)
	testbed.Eventually(t, "the reserves", func() bool { return q.stat("current-jobs-ready") == 0 })
	q.put(1)
	q.work(9, 9)
	if strings.Contains(q.Log(), "closing") {
		t.Fatal("the worker had to wait until other connections were closed")
	}

	// Their bodies have been dropped, and are read again: for an upgrade, or when they go on.
	for i, w := range stalled {
		if i == len(stalled)-1 {
			q.c.Send("upgrade\r\n")
			q.c.Reply()
			q.AwaitLog("upgraded in place")
		}
		line, body := w.Reply()
		id, _ := strconv.Atoi(strings.Fields(line)[1])
		if body != q.bodyOf(id) {
			t.Errorf("%s came with another body", line)
		}
	}
}
