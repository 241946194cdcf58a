//go:build unix

package cluster_test

import (
	"strconv"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAStoppingNodeEndsNoDispatchHalfway(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 3)
	c.DefaultGrace = true
	startWithHTTP(t, c)
	node := c.Nodes[0].Leader()
	node.AwaitLog("feature level has risen")
	halfway := node.Dial()
	halfway.Expect("use emails", "USING emails")

	awaitEnd := keepPutting(t, node, 4, 10)
	node.Signal(syscall.SIGTERM)
	answered := awaitEnd() // so the node is closing
	halfway.Put(0, 0, 60, "last")
	if code := node.Wait(); code != 0 {
		t.Errorf("exited with %d", code)
	}
	expectStat(t, node.Others()[0].Dial(), "stats", "total-jobs", strconv.FormatInt(answered+1, 10))
}
