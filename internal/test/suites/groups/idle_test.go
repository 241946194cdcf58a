package groups_test

import (
	"testing"

	"beanpole/internal/test/testbed"
)

// A node's queue learns the time from commands, and a backlog without workers brings none.
func TestWaitsGrowOnAnIdleCluster(t *testing.T) {
	t.Parallel()
	site, node := "127.0.0.1:"+testbed.FreePort(t), testbed.NewCluster(t, 1).Nodes[0]
	node.Start("--http", site)
	node.AwaitService()
	connect(t, node.Addr, "jobs").put("a1")

	var series map[string]float64
	const next, oldest = `beanpole_tube_next_job_wait_seconds{tube="jobs"}`, `beanpole_tube_oldest_job_wait_seconds{tube="jobs"}`
	testbed.Eventually(t, "the job to wait", func() bool {
		series = testbed.Metrics(t, site)
		return series[next] > 0.1
	})
	if series[oldest] != series[next] {
		t.Errorf("the only job has waited %v seconds, but the oldest %v", series[next], series[oldest])
	}
}
