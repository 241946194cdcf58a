package compat_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// startOnRound returns once a worker has been round its queues, and waits on the first. It
// polls until its first job, so that no test has to sit out a round. From then on its block_for
// outlasts any test, so it moves on only if it is sent on.
func (a *laravelApp) startOnRound(s service, queues ...string) {
	a.t.Helper()
	a.push("--queue="+queues[len(queues)-1], "first")
	a.env = append(a.env, `APP_BOOT=Queue::after(function () {
		(function () { $this->blockFor = 3600; })->call(Queue::connection());
	});`)
	a.startWorker("--sleep=0", "--queue="+strings.Join(queues, ","))
	a.awaitRecord("first#1")
	s.awaitStat(a.t, "stats", "current-waiting", "1")
}

func TestLaravelWorkerOfSeveralQueues(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serve(t)
		app := php.newLaravelApp(t, s.addr)
		app.startOnRound(s, "high", "mid", "low")

		for _, queue := range []string{"high", "mid", "low"} {
			s.expectStats(t, "stats-tube "+queue, map[string]string{"current-watching": "1", "current-waiting": "1"})
		}
		monitor := []string{"queue:monitor", "high,mid,low"}
		if php.name == currentPHP.name {
			monitor = append(monitor, "--json") // its table needs the DOM extension
		}
		if out := app.artisan(monitor...); strings.Count(out, "OK") != 3 {
			t.Errorf("queue:monitor printed %q", out)
		}

		// A paused backlog leaves the worker waiting.
		admin := testbed.Dial(t, s.addr)
		admin.Expect("pause-tube low 3600", "PAUSED")
		reserves := admin.Stats("stats")["cmd-reserve-with-timeout"]
		app.push("--queue=low", "a", "b", "c")
		s.expectStats(t, "stats", map[string]string{"cmd-reserve-with-timeout": reserves})

		admin.Expect("pause-tube low 0", "PAUSED")
		app.awaitRecord("c#1")
		app.push("--queue=mid", "d")
		app.awaitRecord("d#1")
		app.expectRecord("first#1", "a#1", "b#1", "c#1", "d#1")
	})
}
