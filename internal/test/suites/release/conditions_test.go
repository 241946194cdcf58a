//go:build unix

package release_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestLaterConditionsWaitForTheReleaseToLeave(t *testing.T) {
	t.Parallel()
	nodes := startBesideRelease(t)
	c := nodes[1].Dial()
	c.Put(0, 0, 60, `{"n":1}`)
	testbed.Eventually(t, "filters", func() bool { line, _ := c.Do("flush-matching default grep=other"); return line == "FLUSHED 0" })

	for i, want := range []string{"--where needs a newer server", "the condition where needs feature level 3"} {
		if code, output := testbed.Run(t, "flush", "default", "--where", "n=1", "--server", nodes[i].Addr); code != 4 || !strings.Contains(output, want) {
			t.Errorf("flush on node %d exited %d with %q", i, code, output)
		}
		if code, output := testbed.Run(t, "find", "1", "--server", nodes[i].Addr); code != 4 {
			t.Errorf("find on node %d exited %d with %q", i, code, output)
		}
	}
	for _, n := range nodes {
		n.Dial().Expect("peek 1", "FOUND 1 7")
	}
}
