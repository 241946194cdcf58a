package compat_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// laravelTest starts a parallel test with a server and an application of its own.
func laravelTest(t *testing.T, settings ...string) (service, *laravelApp) {
	t.Helper()
	t.Parallel()
	s := serve(t)
	return s, newLaravelApp(t, s.addr, settings...)
}

func TestLaravelPush(t *testing.T) {
	s, app := laravelTest(t)
	app.push("a", "b")
	expectEqual(t, app.artisan("size"), "2")
	s.expectStats(t, "stats-job 1", map[string]string{"tube": "default", "pri": "1024", "ttr": "90"})
	app.work()
	app.expectRecord("a#1", "b#1")
	s.expectEmpty(t)
}

func TestLaravelBulkSharedByWorkers(t *testing.T) {
	s, app := laravelTest(t, "QUEUE_BLOCK_FOR=60")
	args, want := []string{"--bulk"}, []string{}
	for i := 100; i < 200; i++ {
		args, want = append(args, strconv.Itoa(i)), append(want, strconv.Itoa(i)+"#1")
	}
	workers := []*testbed.Process{app.startWorker(), app.startWorker()}
	s.awaitStat(t, "stats", "current-waiting", "2")
	app.push(args...)
	s.awaitStat(t, "stats", "cmd-delete", "100")
	expectEqual(t, slices.Sorted(slices.Values(app.record())), want)
	for _, worker := range workers {
		worker.AwaitLog("Processed")
	}
	s.expectEmpty(t)
}

func TestLaravelLater(t *testing.T) {
	s, app := laravelTest(t)
	app.push("--delay=3600", "distant")
	start := time.Now()
	app.push("--delay=1", "soon")
	expectSuccess(t, app.startWorker("--max-jobs=1"))
	expectNoSoonerThan(t, start.Add(time.Second))
	app.expectRecord("soon#1")
	s.expectStats(t, "stats-job 1", map[string]string{"state": "delayed", "delay": "3600"})
}

func TestLaravelReleaseWithDelay(t *testing.T) {
	s, app := laravelTest(t)
	app.push("a:release=1,release=3600")
	start := time.Now()
	expectSuccess(t, app.startWorker("--tries=3", "--max-jobs=2"))
	expectNoSoonerThan(t, start.Add(time.Second))
	app.expectRecord("a#1", "a#2")
	s.expectStats(t, "stats-job 1", map[string]string{"state": "delayed", "delay": "3600", "releases": "2"})
}

func expectNoSoonerThan(t *testing.T, due time.Time) {
	t.Helper()
	if early := time.Until(due); early > 0 {
		t.Errorf("the wait ended at least %v early", early)
	}
}

func TestLaravelAttempts(t *testing.T) {
	s, app := laravelTest(t)
	app.push("a:throw,throw")
	app.work("--tries=3")
	app.expectRecord("a#1", "a#2", "a#3")
	s.expectEmpty(t)
}

func TestLaravelDelete(t *testing.T) {
	s, app := laravelTest(t)
	app.push("a:delete")
	app.work("--tries=3")
	app.expectRecord("a#1")
	s.expectStats(t, "stats", map[string]string{"cmd-delete": "1"})
	s.expectEmpty(t)
}

func TestLaravelBury(t *testing.T) {
	s, app := laravelTest(t)
	app.push("a:bury", "b")
	app.work("--tries=2")
	app.expectRecord("a#1", "b#1")
	s.expectStats(t, "stats-job 1", map[string]string{"state": "buried"})
	testbed.Dial(t, s.addr).Expect("kick 10", "KICKED 1")
	app.work("--tries=2")
	app.expectRecord("a#1", "b#1", "a#2")
	s.expectEmpty(t)
}

func TestLaravelJobFailsForGood(t *testing.T) {
	s, app := laravelTest(t)
	app.push("a:throw,throw")
	app.work("--tries=2")
	app.expectRecord("a#1", "a#2", "a failed")
	s.expectEmpty(t)
	if table := app.artisan("queue:failed"); !strings.Contains(table, `App\ScriptedJob`) {
		t.Fatalf("the job is not among the failed:\n%s", table)
	}

	// A retry is a new job, so its attempts start again.
	app.artisan("queue:retry", "all")
	app.work("--tries=3")
	app.expectRecord("a#1", "a#2", "a failed", "a#1", "a#2", "a#3")
	s.expectEmpty(t)
}

func TestLaravelQueuesInOrder(t *testing.T) {
	s, app := laravelTest(t)
	app.push("c", "d")
	app.push("--queue=other", "untouched")
	app.push("--queue=high", "a", "b")
	app.work("--queue=high,default")
	app.expectRecord("a#1", "b#1", "c#1", "d#1")
	s.expectStats(t, "stats-job 3", map[string]string{"tube": "other", "state": "ready", "reserves": "0"})
}

func TestLaravelBlockFor(t *testing.T) {
	s, app := laravelTest(t, "QUEUE_BLOCK_FOR=60")
	worker := app.startWorker("--once")
	s.awaitStat(t, "stats", "current-waiting", "1")
	app.push("a")
	expectSuccess(t, worker)
	app.expectRecord("a#1")
	s.expectStats(t, "stats", map[string]string{"cmd-reserve-with-timeout": "1"})
}

func TestLaravelBlockForRunsOut(t *testing.T) {
	s, app := laravelTest(t, "QUEUE_BLOCK_FOR=1")
	start := time.Now()
	app.work()
	expectNoSoonerThan(t, start.Add(time.Second))
	s.expectStats(t, "stats", map[string]string{"cmd-reserve-with-timeout": "1"})
}

// The job comes back with the disconnect, long before its ttr ends.
func TestLaravelWorkerKilledMidJob(t *testing.T) {
	s, app := laravelTest(t)
	app.push("a:hang")
	worker := app.startWorker("--tries=2")
	app.awaitRecord("a#1")
	s.expectStats(t, "stats-job 1", map[string]string{"state": "reserved"})
	worker.Kill()
	app.work("--tries=2")
	app.expectRecord("a#1", "a#2")
	s.expectEmpty(t)
}

func TestLaravelRetryAfter(t *testing.T) {
	s, app := laravelTest(t, "QUEUE_RETRY_AFTER=2")
	app.push("a:hang")
	app.startWorker("--tries=2")
	app.awaitRecord("a#1")
	expectSuccess(t, app.startWorker("--tries=2", "--max-jobs=1"))
	app.expectRecord("a#1", "a#2")
	s.expectStats(t, "stats", map[string]string{"job-timeouts": "1"})
	s.expectEmpty(t)
}

func TestLaravelServerRestartWithJobsWaiting(t *testing.T) {
	s, app := laravelTest(t)
	app.push("done", "buried:bury", "postponed:release=3600")
	app.work()
	app.push("b", "c")
	app.push("--queue=high", "a")
	s.crash()
	app.work("--queue=high,default")
	app.expectRecord("done#1", "buried#1", "postponed#1", "a#1", "b#1", "c#1")
	s.expectStats(t, "stats-job 2", map[string]string{"state": "buried", "reserves": "1"})
	s.expectStats(t, "stats-job 3", map[string]string{"state": "delayed", "reserves": "1"})
}

// Attempts outlast the server, so a job that kills its worker isn't tried for ever.
func TestLaravelAttemptsSurviveRestart(t *testing.T) {
	s, app := laravelTest(t)
	app.push("a:hang,hang,hang")
	for _, attempt := range []string{"a#1", "a#2"} {
		worker := app.startWorker("--tries=2")
		app.awaitRecord(attempt)
		worker.Kill()
		s.awaitStat(t, "stats-job 1", "state", "ready")
		s.crash()
	}
	app.work("--tries=2")
	app.expectRecord("a#1", "a#2", "a failed")
	s.expectEmpty(t)
}
