//go:build unix

package cluster_test

import (
	"bufio"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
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

	var answered atomic.Int64
	var producers sync.WaitGroup
	for range 4 {
		client := node.Dial()
		producers.Go(func() {
			for replies := bufio.NewScanner(client); ; answered.Add(1) {
				if _, err := io.WriteString(client, "put 0 0 60 0\r\n\r\n"); err != nil || !replies.Scan() {
					return
				}
			}
		})
	}
	testbed.Eventually(t, "the puts to get going", func() bool { return answered.Load() > 10 })
	node.Signal(syscall.SIGTERM)
	producers.Wait() // so the node is closing
	halfway.Put(0, 0, 60, "last")
	if code := node.Wait(); code != 0 {
		t.Errorf("exited with %d", code)
	}
	expectStat(t, node.Others()[0].Dial(), "stats", "total-jobs", strconv.FormatInt(answered.Load()+1, 10))
}
