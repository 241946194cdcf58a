package compat_test

import (
	"fmt"
	"testing"

	"beanpole/internal/test/testbed"
)

// Each job takes a put, a reserve and a delete. The rest is for the worker's start and end,
// and for what a slow machine leaves waiting for a second.
func TestClusterWritesThreeEntriesForALaravelJob(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		const jobs, rest = 100, 30
		c := testbed.StartCluster(t, 3)
		producer, worker := php.newLaravelApp(t, c.Nodes[0].Addr), php.newLaravelApp(t, c.Nodes[1].Addr)
		last := func() uint64 { return c.Nodes[1].Status()["b"].Last }

		before := last()
		producer.eval(fmt.Sprintf(`for ($i = 0; $i < %d; $i++) {
			dispatch(new ScriptedJob("job$i"))->onQueue('low');
			(function () { $this->connections = []; })->call(app('queue'));
			gc_collect_cycles();
		}`, jobs))
		worker.work("--queue=high,low")
		written := last() - before

		var connections int
		_, _ = fmt.Sscan(c.Nodes[0].Dial().Stats("stats")["total-connections"], &connections)
		if done := len(worker.record()); done != jobs || connections < jobs || written > 3*jobs+rest {
			t.Errorf("%d jobs on %d connections took %d entries", done, connections, written)
		}
		t.Logf("%d entries", written)
	})
}
