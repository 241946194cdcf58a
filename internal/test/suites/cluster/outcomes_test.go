//go:build unix

package cluster_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestEveryNodeHasAReportAndOnlyOneAuditsARepetition(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3)
	own := c.Nodes[0]
	worker := own.Dial()
	worker.Expect("name-connection web-1", "NAMED")
	worker.Put(0, 0, 60, "job")
	worker.Do("reserve")
	worker.Send("delete 1\r\nreport-job 1 failed no paper%0Atrace\r\nreport-job 1 failed\r\nmark-put-again 1\r\n")
	for _, want := range []string{"DELETED", "REPORTED", "REPORTED", "ACCEPTING"} {
		if got, _ := worker.Reply(); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	worker.Put(0, 0, 60, "job")
	own.AwaitLog("put_again_of=1")

	for _, n := range c.Nodes {
		client := n.Dial()
		_, story := client.Do("job-story 2")
		for _, want := range []string{" as web-1\n", "outcome: failed\n", "reason: no paper\n", "trace: trace\n", "from: 1\n"} {
			if !strings.Contains(story, want) {
				t.Errorf("%s lacks %q in %s", n.Name, want, story)
			}
		}
		if failed := client.Stats("describe-tube default")["total-failed"]; failed != "1" {
			t.Errorf("%s counts %s failures", n.Name, failed)
		}
		if n != own && strings.Contains(n.Log(), "put_again_of") {
			t.Errorf("%s has audited another node's client", n.Name)
		}
	}
}
