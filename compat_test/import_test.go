package compat_test

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestLaravelSwitchesWithoutAStop(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		from, to := testbed.Beanstalkd(t), testbed.Start(t)
		before, after := php.newLaravelApp(t, from.Addr), php.newLaravelApp(t, to.Addr)
		before.push("retried:release=3600")
		before.work("--tries=2")
		want := []string{"retried#1", "retried#2"}
		push := func(app *laravelApp) {
			var names []string
			for range 60 {
				name := fmt.Sprint("job", len(want))
				names, want = append(names, name), append(want, name+"#1")
			}
			app.push(names...)
		}
		push(before)
		after.eval("") // creates the tables, which its producer and worker would race to do
		before.startWorker("--tries=2")
		after.startWorker("--tries=2")
		importer := testbed.Spawn(t, exec.Command(testbed.Binary(t), "import", "--from", from.Addr, "--server", to.Addr, "--follow", "--idle", "0"))
		push(before)
		push(after)
		push(before)
		c := to.Dial()
		testbed.Eventually(t, "the released job to arrive", func() bool { return c.Stats("stats")["current-jobs-delayed"] == "1" })
		c.Expect("kick 1", "KICKED 1")

		record := func() []string { return append(before.record(), after.record()...) }
		old := from.Dial()
		testbed.Eventually(t, "all jobs to run", func() bool {
			return len(record()) >= len(want) && old.Stats("stats")["current-jobs-reserved"] == "0"
		})
		if code := importer.Stop(); code != 0 {
			t.Errorf("import exited with %d", code)
		}
		t.Logf("the old worker made %d attempts, and the new one %d", len(before.record()), len(after.record()))
		if got := slices.Sorted(slices.Values(record())); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("the jobs recorded %q, want %q", got, want)
		}
	})
}
