package compat_test

import (
	"os"
	"path/filepath"
	"testing"

	"beanpole/internal/test/testbed"
)

// pushWithTimeout pushes a job that runs until finish is called.
func (a *laravelApp) pushWithTimeout(name, timeout string) {
	a.t.Helper()
	a.eval(`$job = new ScriptedJob("` + name + `", "await=finish"); $job->timeout = ` + timeout + `; Queue::push($job);`)
}

func (a *laravelApp) finish() {
	a.t.Helper()
	if err := os.WriteFile(filepath.Join(a.storage, "finish"), nil, 0o600); err != nil {
		a.t.Fatal(err)
	}
}

func TestLaravelLongJobsRunOnce(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serve(t, "--config", testbed.File(t, "hold.toml", "[[tube]]\nmatch = \"held\"\nhold_for = \"2h\"\n"))
		app := php.newLaravelApp(t, s.addr, "QUEUE_RETRY_AFTER=1")
		app.pushWithTimeout("timed", "30")
		app.push("--queue=held", "held:await=finish")
		workers := []*testbed.Process{app.startWorker("--max-jobs=1"), app.startWorker("--max-jobs=1", "--queue=held")}
		app.awaitRecord("timed#1")
		app.awaitRecord("held#1")
		c := testbed.Dial(t, s.addr)
		c.Expect("watch held", "WATCHING 2")
		c.Expect("reserve-with-timeout 2", "TIMED_OUT")
		s.expectStats(t, "stats-job 1", map[string]string{"ttr": "1", "state": "reserved"})
		app.finish()
		for _, worker := range workers {
			expectSuccess(t, worker)
		}
		s.expectEmpty(t)
	})
}

func TestALateDeleteOfLaravelsIsLogged(t *testing.T) {
	t.Parallel()
	var server *testbed.Server
	if *through == "" {
		server = testbed.Start(t)
	} else {
		server = testbed.StartCluster(t, 3).Nodes[0].Leader().Others()[0].Server
	}
	app := newLaravelApp(t, server.Addr, "QUEUE_RETRY_AFTER=1")
	app.pushWithTimeout("a", "null")
	worker := app.startWorker("--max-jobs=1")
	service{addr: server.Addr}.awaitStat(t, "stats", "job-timeouts", "1")
	app.finish()
	expectSuccess(t, worker)
	for _, text := range []string{"timed out before its worker was done", "default", "ScriptedJob", "allowed", "took", "the job's $timeout"} {
		server.AwaitLog(text)
	}
}
