package compat_test

import (
	"os/exec"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestLaravelRunsAJobThatAnOperatorHasTakenFromItsWorker(t *testing.T) {
	for command, reply := range map[string]string{"release-job": "RELEASED", "disconnect": "DISCONNECTED"} {
		t.Run(command, func(t *testing.T) {
			onEachPHP(t, func(t *testing.T, php phpStack) {
				s := serve(t, "--config", testbed.File(t, "once.toml", "[[tube]]\nmatch = \"default\"\nmax_attempts = 1\n"))
				app := php.newLaravelApp(t, s.addr)
				app.push("a:await=finish")
				hung := app.startWorker("--max-jobs=1")
				app.awaitRecord("a#1")
				operator, id := testbed.Dial(t, s.addr), "1"
				if command == "disconnect" {
					id = operator.Stats("describe-job 1")["holder"]
				}
				operator.Expect(command+" "+id, reply)

				next := app.startWorker("--max-jobs=1")
				testbed.Eventually(t, "the job to run again", func() bool { return len(app.record()) == 2 })
				hung.Kill()
				app.finish()
				expectSuccess(t, next)
				app.expectRecord("a#1", "a#1")
				s.expectEmpty(t)
			})
		})
	}
}

func TestSymfonysLateAckSparesAJobThatAnotherWorkerHolds(t *testing.T) {
	for command, reply := range map[string]string{"release-job": "RELEASED", "disconnect": "DISCONNECTED"} {
		t.Run(command, func(t *testing.T) {
			onEachPHP(t, func(t *testing.T, php phpStack) {
				s := serve(t)
				expectEqual(t, runToSuccess(t, exec.Command(php.interpreter, "testdata/symfony/release.php", s.addr, command)), reply+" reserved RELEASED a")
				s.expectEmpty(t)
			})
		})
	}
}
