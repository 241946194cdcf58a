//go:build unix

package cluster_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestEachNodeHasTheHistoryOfAll(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3, "--config", testbed.File(t, "c.toml", "[[tube]]\nmatch = '*'\nkeep_finished = '1h'"))
	producer, worker := c.Nodes[0].Dial(), c.Nodes[1].Dial()
	testbed.Eventually(t, "the policy to be in force", func() bool { return producer.Stats("describe-tube default")["keep-finished"] == "3600" })
	producer.Put(0, 0, 60, "hello")
	worker.Expect("reserve", "RESERVED 1 5")
	check(t, worker.Close())
	producer.Expect("reserve", "RESERVED 1 5")
	producer.Expect("delete 1", "DELETED")

	eventsAt := func(c *testbed.Client) string {
		_, events := c.Do("job-history 1")
		return regexp.MustCompile(`time: .*`).ReplaceAllString(events, "") // each node shows it by its own wall clock
	}
	want := eventsAt(producer)
	if _, left, _ := strings.Cut(want, "event: disconnect"); strings.Count(want, "event: ") != 5 ||
		!strings.Contains(left, "client: "+worker.LocalAddr().String()+"\n  node: b\n") {
		t.Fatalf("the history is %s", want)
	}
	c.Nodes[2].Restart()
	c.Nodes[2].AwaitService()
	for _, n := range c.Nodes[1:] {
		if got := eventsAt(n.Dial()); got != want {
			t.Errorf("%s has %s, want %s", n.Name, got, want)
		}
	}

	if code, output := testbed.Run(t, "put-again", "1", "--server", c.Nodes[2].Addr); code != 0 || output != "2\n" {
		t.Fatalf("put-again gave %d, %s", code, output)
	}
	if body := producer.Expect("reserve", "RESERVED 2 5"); body != "hello" {
		t.Errorf("the new job is %q", body)
	}
}

func TestAnErasureReachesANodeThatWasDown(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3)
	client, down := c.Nodes[0].Dial(), c.Nodes[2]
	finish := func(body string) { client.Expect("delete "+client.Put(0, 0, 60, body), "DELETED") }
	holds := func(n *testbed.Node, text string) bool {
		return testbed.Holds(filepath.Join(n.Dir, "cluster", "history"), text)
	}
	finish("erased secret")
	finish("other")
	testbed.Eventually(t, "the node to have written its history", func() bool { return holds(down, "erased secret") })
	down.Kill()
	c.Nodes[0].AwaitService()
	client = c.Nodes[0].Dial()
	client.Expect("flush-matching default finished grep=secret", "FLUSHED 1")
	finish("later secret")

	down.Restart()
	down.AwaitService()
	for _, n := range c.Nodes {
		at := n.Dial()
		at.Expect("flush-matching default finished grep=nothing", "FLUSHED 0") // which waits for earlier erasures
		at.Expect("job-history 1", "NOT_FOUND")
		if count := at.Stats("count-jobs default finished")["count"]; count != "2" || holds(n, "erased secret") || !holds(n, "later secret") {
			t.Errorf("%s has %s finished jobs, or the wrong bodies on disk", n.Name, count)
		}
	}
}
