//go:build unix

package release_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestEmptyTubesAndHelpBesideTheRelease(t *testing.T) {
	t.Parallel()
	nodes := startBesideRelease(t)
	old, node := nodes[0], nodes[1]
	expectRun := func(on *testbed.Node, code int, want string, args ...string) {
		t.Helper()
		if got, output := testbed.Run(t, append(args, "--server", on.Addr)...); got != code || !strings.Contains(output, want) {
			t.Fatalf("%v exited with %d and %q, want %d and %q", args, got, output, code, want)
		}
	}

	c := node.Dial()
	if _, body := c.Do("help put"); !strings.Contains(body, "INSERTED <id>") {
		t.Errorf("help put is %q", body)
	}
	c.Expect("help putt", "UNKNOWN_COMMAND there is no such command: help lists them all")
	c.Expect("use mail", "USING mail")
	expectRun(old, 0, "until it is resumed", "pause", "mail")
	for _, n := range []*testbed.Node{old, node} {
		expectRun(n, 0, "paused until resumed", "tubes")
	}
	// All nodes lose the pause with its tube, as the release does.
	c.Expect("use default", "USING default")
	c.Expect("describe-tube mail", "NOT_FOUND")
	expectRun(old, 3, "not found", "pause", "mail")
	expectRun(node, 4, "needs feature level 3", "pause", "mail")
}
