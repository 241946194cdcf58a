package compat_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestDoctorFindsALaravelWorkerThatPollsUntilItWaits(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serve(t)
		await := func(what string, holds func(code int, output string) bool) {
			t.Helper()
			testbed.Eventually(t, what, func() bool { return holds(testbed.Run(t, "doctor", "--server", s.addr)) })
		}
		poller := php.newLaravelApp(t, s.addr).startWorker("--queue=high,low", "--sleep=2")
		await("a finding", func(code int, output string) bool {
			return code == 7 && strings.Contains(output, "polling: The tube high is polled by 1 worker")
		})
		poller.Kill()

		app := php.newLaravelApp(t, s.addr, "QUEUE_BLOCK_FOR=1")
		app.push("--queue=low", "a")
		app.startWorker("--queue=high,low")
		app.awaitRecord("a#1")
		await("no finding", func(code int, output string) bool { return code == 0 && output == "" })
	})
}
