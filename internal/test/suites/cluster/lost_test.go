//go:build unix

package cluster_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestEachNodeMarksAWorkerThatLostItsJob(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3)
	worker := c.Nodes[0].Dial()
	worker.Put(0, 0, 1, "job")
	worker.Expect("reserve", "RESERVED 1 3")
	awaitMark := func(want bool) {
		t.Helper()
		for _, n := range c.Nodes {
			observer := n.Dial()
			testbed.Eventually(t, n.Name+" to show the worker as it is", func() bool {
				_, list := observer.Do("list-connections")
				return strings.Contains(list, "lost-job: 1\n  lost-by: timeout\n") == want
			})
		}
	}
	awaitMark(true)
	worker.Expect("list-tube-used", "USING default")
	awaitMark(false)
}
