//go:build unix

package cluster_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestPipelinedPutsAtTheMemoryLimitAreNotAllRetries(t *testing.T) {
	t.Parallel()
	node := testbed.StartCluster(t, 1, "--max-memory", "2MiB", "--body-cache", "0").Nodes[0]
	producer, worker := node.Dial(), node.Dial()
	producer.Put(0, 0, 600, "held")
	worker.Expect("reserve", "RESERVED 1 4")
	testbed.Eventually(t, "the memory to fill", func() bool {
		line, _ := producer.Do(testbed.PutCommand(0, 0, 600, strings.Repeat("x", 30_000)))
		return line == "OUT_OF_MEMORY"
	})

	worker.Send(strings.Repeat(testbed.PutCommand(0, 0, 600, strings.Repeat("x", 60_000))+"\r\n", 2))
	for _, want := range []string{"INSERTED", "OUT_OF_MEMORY"} {
		if line, _ := worker.Reply(); !strings.HasPrefix(line, want) {
			t.Errorf("got %q, want %s", line, want)
		}
	}
}
