package compat_test

import (
	"os/exec"
	"testing"

	"beanpole/internal/test/testbed"
)

// In a deploy, all workers go away for a while, and the queue may well be empty.
func TestAPauseLastsThroughADeploy(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		server := serve(t)
		admin := testbed.Dial(t, server.addr)
		app := php.newLaravelApp(t, server.addr)
		app.push("--queue=async", "before")
		worker := app.startWorker("--queue=async")
		server.awaitStat(t, "stats-tube async", "cmd-delete", "1")
		admin.Expect("pause-tube async 3600", "PAUSED")
		worker.Kill()
		server.awaitStat(t, "stats", "current-tubes", "1")

		app.push("--queue=async", "during")
		app.work("--queue=async")
		app.expectRecord("before#1")
		expectValues(t, admin.Stats("describe-tube async"), map[string]string{"total-jobs": "2", "cmd-delete": "1", "held-back": "paused"})
		admin.Expect("pause-tube async 0", "PAUSED")
		app.work("--queue=async")
		app.expectRecord("before#1", "during#1")

		// Symfony meets a pause that was set while the tube was absent.
		server.awaitStat(t, "stats", "current-tubes", "1")
		admin.Expect("set-pause async 3600", "PAUSED")
		symfony := testbed.Spawn(t, exec.Command(php.interpreter, "testdata/recipes/messenger.php", server.addr, "task", "1"))
		server.awaitStat(t, "stats", "current-workers", "1")
		server.expectStats(t, "stats-tube async", map[string]string{"current-jobs-ready": "1", "pause": "3600"})
		admin.Expect("pause-tube async 0", "PAUSED")
		expectSuccess(t, symfony)
		expectValues(t, admin.Stats("describe-tube async"), map[string]string{"total-jobs": "3", "cmd-delete": "3"})
	})
}
