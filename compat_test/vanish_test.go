package compat_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestLaravelRecordsAFailureUnderJSON(t *testing.T) {
	t.Parallel()
	s := serve(t)
	app := currentPHP.newLaravelApp(t, s.addr)
	app.push("good", "bad:throw")
	app.work("--json")
	app.expectRecord("good#1", "bad#1", "bad failed")
	expectEqual(t, app.eval(`echo app("db")->table("failed_jobs")->count();`), "1")
}

func TestLaravelFinishesAChainInADrain(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serve(t)
		app, admin := php.newLaravelApp(t, s.addr), testbed.Dial(t, s.addr)
		app.eval(`Queue::push((new ScriptedJob("a"))->chain([(new ScriptedJob("b", "delete"))->onQueue("other"), new ScriptedJob("c")]));`)
		body := s.body(t, "1")
		admin.Expect("drain on", "DRAINING")
		admin.Expect("drain-cluster on", "DRAINING")
		app.work("--queue=default,other")
		app.expectRecord("a#1", "b#1", "c#1")
		admin.Expect(testbed.PutCommand(0, 0, 1, body), "DRAINING")
	})
}

func (p phpStack) runMessenger(t *testing.T, s service, steps ...string) string {
	t.Helper()
	return runToSuccess(t, exec.Command(p.interpreter, append([]string{"testdata/recipes/messenger.php", s.addr}, steps...)...))
}

func TestSymfonyRetriesAndFailsInADrain(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serve(t)
		php.runMessenger(t, s, "doomed:3")
		admin := testbed.Dial(t, s.addr)
		admin.Expect("drain on", "DRAINING")
		admin.Expect("drain-cluster on", "DRAINING")
		expectEqual(t, php.runMessenger(t, s, "3", "new"), "doomed doomed doomed(refused) ")
		s.expectStats(t, "stats-tube failed", map[string]string{"current-jobs-ready": "1"})
	})
}

// This handler's stack is shallow, so the message must be nearer the limit than most.
func TestASymfonyMessageGrowsPastTheLimit(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serve(t, "--config", testbed.File(t, "keep.toml", "[[tube]]\nmatch = \"*\"\nkeep_finished = \"1h\"\n"))
		name := strings.Repeat("x", 64_000)
		if got := php.runMessenger(t, s, name+":3", "3"); got != name+" "+name+" "+name {
			t.Fatalf("the worker says %.20q", got)
		}
		s.expectStats(t, "stats-job 4", map[string]string{"tube": "failed"})
		body := s.body(t, "4")
		c := testbed.Dial(t, s.addr)
		c.Expect(testbed.PutCommand(0, 0, 1, body), "JOB_TOO_BIG")

		beanpole := func(args ...string) {
			t.Helper()
			runToSuccess(t, exec.Command(testbed.Binary(t), append(args, "--server", s.addr)...))
		}
		beanpole("put-again", "3")
		s.crash()
		dump := filepath.Join(t.TempDir(), "dump")
		beanpole("dump", dump)
		beanpole("load", dump)
		s.expectStats(t, "stats-job 4", map[string]string{"tube": "failed"})
		s.expectStats(t, "stats-tube async", map[string]string{"current-jobs-ready": "2"})
		s.expectStats(t, "stats-tube failed", map[string]string{"current-jobs-ready": "2"})
	})
}
