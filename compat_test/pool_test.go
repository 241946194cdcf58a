package compat_test

import (
	"os/exec"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// withoutConsoleViews silences the output of newer commands, which needs PHP's DOM extension.
const withoutConsoleViews = `APP_BOOT=$app->bind(Illuminate\Console\View\Components\Factory::class,
	fn ($app, $with) => new class($with["output"]) extends Illuminate\Console\View\Components\Factory {
		public function __call($view, $arguments) { if ($view === "task") $arguments[1](); }
	});`

func TestLaravelWorksAPool(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		const pool = "[[pool]]\nname = 'all'\ntubes = ['high', 'tenant-*']\nweights = [3, 1]"
		s := serve(t, "--config", testbed.File(t, "pool.toml", pool))
		app := php.newLaravelApp(t, s.addr, withoutConsoleViews)
		monitor := app.eval(`
			foreach (["a1", "a2"] as $name) Queue::pushOn("tenant-a", new ScriptedJob($name));
			Queue::pushOn("tenant-b", new ScriptedJob("broken", "throw,throw"));
			Queue::pushOn("high", new ScriptedJob("released", "release=0"));
			Queue::pushOn("other", new ScriptedJob("untouched"));
			\Illuminate\Support\Facades\Bus::chain([new ScriptedJob("first"), new ScriptedJob("second")])->onQueue("high")->dispatch();
			$this->getApplication()->add(new \Illuminate\Queue\Console\MonitorCommand(app("queue"), app("events")));
			app("events")->listen(fn (\Illuminate\Queue\Events\QueueBusy $busy) => print("busy with $busy->size;"));
			$this->call("queue:monitor", ["queues" => "all", "--max" => 1]);`)
		if !strings.Contains(monitor, "busy with 5;") {
			t.Errorf("queue:monitor printed:\n%s", monitor)
		}

		app.work("--queue=all", "--tries=2")
		worked := []string{"released#1", "a1#1", "released#2", "first#1", "broken#1", "second#1", "a2#1", "broken#2", "broken failed"}
		app.expectRecord(worked...)

		app.artisan("queue:retry", "all") // from failed_jobs
		s.expectStats(t, "describe-tube all", map[string]string{"current-jobs-ready": "1"})
		app.work("--queue=all", "--tries=3")
		app.expectRecord(append(worked, "broken#1", "broken#2", "broken#3")...)
		s.expectStats(t, "stats-tube all", map[string]string{"current-jobs-ready": "0", "total-jobs": "7", "cmd-delete": "7"})
	})
}

func TestSymfonyRetriesInAPoolAndItsFailuresStay(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serve(t, "--config", testbed.File(t, "pool.toml", "[[pool]]\nname = 'async'\ntubes = ['*']"))
		handled := runToSuccess(t, exec.Command(php.interpreter, "testdata/pool/messenger.php", s.addr))
		expectEqual(t, handled, "flaky flaky broken broken broken")
		s.expectStats(t, "stats-tube async", map[string]string{"current-jobs-ready": "0", "total-jobs": "5"})
		s.expectStats(t, "stats-tube failed", map[string]string{"current-jobs-ready": "1", "current-watching": "0"})
	})
}
