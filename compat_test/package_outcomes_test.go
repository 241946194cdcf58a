package compat_test

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"beanpole/internal/test/testbed"
)

// reports returns each report of a job as its outcome, and after a space any text.
func (r *relay) reports(t *testing.T, id int) (reports []string) {
	t.Helper()
	for _, encoded := range r.sent(fmt.Sprintf("report-job %d ", id)) {
		report, err := url.PathUnescape(encoded)
		if err != nil {
			t.Fatal(err)
		}
		reports = append(reports, report)
	}
	return reports
}

// expectReport requires a job's only report to have this first line, or with "" that it has none.
func (r *relay) expectReport(t *testing.T, id int, want string) {
	t.Helper()
	reports := r.reports(t, id)
	if got, _, _ := strings.Cut(strings.Join(reports, ""), "\n"); len(reports) > 1 || strings.TrimSuffix(got, "\r") != want {
		t.Errorf("job %d has the reports %.200q, want %q", id, reports, want)
	}
}

// awaitReports waits until a new cluster has reached the feature level that takes them.
func (s service) awaitReports(t *testing.T) {
	t.Helper()
	c := testbed.Dial(t, s.addr)
	defer c.Close()
	testbed.Eventually(t, "the server to take names", func() bool { line, _ := c.Do("name-connection test"); return line == "NAMED" })
}

func TestPackageReportsEachEnding(t *testing.T) {
	t.Parallel()
	const (
		thrown   = `App\ScriptedFailure: 100% wrong`
		manually = `failed Illuminate\Queue\ManuallyFailedException`
		released = "retried Released by the job or its middleware"
	)
	endings := []struct{ job, report string }{
		{`new EndingJob("return")`, `failed Illuminate\Queue\MaxAttemptsExceededException: App\EndingJob has been attempted too many times.`},
		{`new EndingJob("return")`, "succeeded"},
		{`new EndingJob("push")`, "succeeded"},
		{`NamedHandler::class`, "succeeded"},
		{`new EndingJob("throw")`, "failed " + thrown},
		{`new EndingJob("throw", tries: 2)`, "retried " + thrown},
		{`new EndingJob("fail", tries: 2)`, manually + ": no stock"},
		{`new EndingJob("fail-silently")`, manually},
		{`new EndingJob("fail throw")`, manually + ": no stock"},
		{`new EndingJob("release")`, released},
		{`new EndingJob("release throw", tries: 2)`, "retried " + thrown},
		{`new EndingJob("release throw")`, "failed " + thrown},
		{`new EndingJob("delete")`, ""},
		{`new EndingJob("delete fail")`, manually + ": no stock"},
		{`new EndingJob("delete throw", tries: 2)`, "failed " + thrown},
		{`new EndingJob("bury")`, ""},
		{`new EndingJob("missing")`, `failed Illuminate\Database\Eloquent\ModelNotFoundException: No query results for model [Order].`},
		{`new EndingJob("missing-quietly")`, ""},
		{`new EndingJob("skipped")`, ""},
		{`new EndingJob("limited")`, released},
		{`new EndingJob("throttled throw")`, "retried " + thrown},
		{`new EndingJob("discarded throw")`, "failed " + thrown},
	}
	s := serve(t)
	s.awaitReports(t)
	c, r := testbed.Dial(t, s.addr), startRelay(t, s.addr, passAll)
	// Laravel's own call of a missing model's failed method throws again.
	app := newAppWithPackage(t, r.addr, "APP_CARRY_ON=1")
	pushes, counts := "", map[string]int{}
	for _, ending := range endings {
		pushes += "Queue::push(" + ending.job + ");"
		outcome, _, _ := strings.Cut(ending.report, " ")
		counts[outcome]++
	}
	app.eval(pushes)
	c.Do("reserve-job 1") // which uses up its one try
	c.Expect("release 1 0 0", "RELEASED")

	worker := app.startWorker("--stop-when-empty")
	expectSuccess(t, worker)
	for i, ending := range endings {
		r.expectReport(t, i+1, ending.report)
	}
	s.expectStats(t, "describe-tube default", map[string]string{
		"total-failed": strconv.Itoa(counts["failed"]), "total-retried": strconv.Itoa(counts["retried"]),
		"current-jobs-delayed": strconv.Itoa(counts["retried"]), "current-jobs-ready": "0",
	})
	expectEqual(t, len(r.sent("name-connection ")), 2) // neither process has lost its connection
}

func TestPackageExplainsAFailedJobByItsUUID(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.awaitReports(t)
	app := newAppWithPackage(t, s.addr)
	app.push("order:throw,throw")
	worker := app.startWorker("--stop-when-empty", "--tries=2")
	expectSuccess(t, worker)

	uuid := app.eval(`echo json_decode(app("db")->table("failed_jobs")->value("payload"))->uuid;`)
	expectContains(t, runToSuccess(t, exec.Command(testbed.Binary(t), "history", uuid, "--server", s.addr)),
		"retried", "failed", `App\ScriptedFailure: order`, `App\ScriptedJob->handle()`, fmt.Sprint(":", worker.Pid()))
}

func TestPackageKeepsAFailureInTheStoryOfItsRetry(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.awaitReports(t)
	expectOneStory(t, s, newAppWithPackage(t, s.addr, plainMessages), `failed App\ScriptedFailure: a`)
}

func TestPackageBoundsATraceAndLeavesOutArguments(t *testing.T) {
	withoutCluster(t)
	s := serve(t)
	r := startRelay(t, s.addr, passAll)
	app := newAppWithPackage(t, r.addr, `APP_BOOT=ini_set("zend.exception_ignore_args", "0"); ini_set("zend.exception_string_param_max_len", "99");`)
	app.eval(`Queue::push(new EndingJob("throw")); Queue::push(new EndingJob("throw-much"));`)
	app.work()
	s.expectStats(t, "describe-tube default", map[string]string{"total-failed": "2"})

	plain, large := r.reports(t, 1)[0], strings.TrimPrefix(r.reports(t, 2)[0], "failed ")
	expectContains(t, app.eval(`echo app("db")->table("failed_jobs")->value("exception");`), "hunter2")
	expectContains(t, plain, "EndingJob.php(", `: App\EndingJob->signIn()`+"\n#1 ")
	if strings.Contains(plain, "hunter2") {
		t.Errorf("the trace has an argument:\n%s", plain)
	}
	expectContains(t, large, "€\nat ", "->recurse()", "\nCaused by LogicException: the cause\n")
	if len(large) > 8192 || !utf8.ValidString(large) {
		t.Errorf("the text has %d bytes: %q", len(large), large)
	}
}

const timedOut = `Illuminate\Queue\TimeoutExceededException: App\EndingJob has timed out.`

func TestPackageReportsATimeout(t *testing.T) {
	withoutCluster(t)
	s := serve(t)
	r := startRelay(t, s.addr, passAll)
	app := newAppWithPackage(t, r.addr)
	app.eval(`Queue::push(new EndingJob("time-out", tries: 2));`)

	app.startWorker().Wait()
	r.expectReport(t, 1, "retried "+timedOut)
	expectContains(t, r.reports(t, 1)[0], `App\EndingJob->handle()`)
	s.awaitStat(t, "stats-job 1", "state", "ready")

	app.startWorker().Wait()
	expectContains(t, r.reports(t, 1)[1], "failed "+timedOut)
	s.expectStats(t, "describe-tube default", map[string]string{"total-retried": "1", "total-failed": "1"})
	s.expectEmpty(t)
}

func TestPackageLosesOnlyTheReport(t *testing.T) {
	withoutCluster(t)
	s := serve(t)
	r := startRelay(t, s.addr, func(line string) bool { return !strings.HasPrefix(line, "report-job ") })
	app := newAppWithPackage(t, r.addr)
	app.push("a", "b:throw", "c:release=0", "d:throw,throw")
	worker := app.startWorker("--stop-when-empty", "--tries=2")
	expectSuccess(t, worker)
	app.expectRecord("a#1", "b#1", "b#2", "c#1", "c#2", "d#1", "d#2", "d failed")
	s.expectEmpty(t)

	// Each of the 7 reports has cost a connection.
	host, _ := os.Hostname()
	expectEqual(t, len(r.sent(fmt.Sprintf("name-connection %s%%3A%d", host, worker.Pid()))), 8)
}

func TestPackageAddsNoRoundTrip(t *testing.T) {
	withoutCluster(t)
	app := newAppWithPackage(t, serve(t).addr)
	app.eval(`Queue::push(new EndingJob("return")); Queue::push(new EndingJob("throw", tries: 2)); Queue::push(new EndingJob("throw"));`)
	app.env = append(app.env, "APP_BOOT=require 'testdata/laravel/record-writes.php';")
	app.work()
	expectContains(t, strings.Join(app.record(), "|"), "|delete report-job|", "|release report-job|")
	for _, write := range app.record() {
		if strings.HasPrefix(write, "report-job") {
			t.Errorf("a report went alone: %q", app.record())
		}
	}
}

func TestPackageFreesAJobWithoutTheCollector(t *testing.T) {
	withoutCluster(t)
	expectEqual(t, newAppWithPackage(t, serve(t).addr).eval(`gc_disable(); ini_set("zend.exception_ignore_args", "0");
		foreach (["return", "fail", "return"] as $step) {
			Queue::push(new EndingJob($step));
			app("queue.worker")->process("beanstalkd", $job = Queue::pop(), new \Illuminate\Queue\WorkerOptions());
			$jobs[] = \WeakReference::create($job);
		}
		foreach ($jobs as $reference) { echo $reference->get() === null ? "freed " : "held "; }`), "freed freed held")
}

func TestPackageNamesAWorkerAgainAfterARestart(t *testing.T) {
	withoutCluster(t)
	s := serve(t)
	worker := newAppWithPackage(t, s.addr, "APP_CARRY_ON=1", "QUEUE_BLOCK_FOR=4000000").startWorker()
	host, _ := os.Hostname()
	expectNamed := func() {
		t.Helper()
		s.awaitStat(t, "stats", "current-waiting", "1")
		_, list := testbed.Dial(t, s.addr).Do("list-connections")
		expectContains(t, list, fmt.Sprint(host, ":", worker.Pid()))
	}
	expectNamed()
	s.crash()
	expectNamed()
	worker.Kill()
}
