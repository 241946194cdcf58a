//go:build unix

package cluster_test

import (
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestEveryNodeNamesTheSameTroubledNode(t *testing.T) {
	t.Parallel()
	c, write := startWithFiles(t, testbed.Binary(t), keeping)
	a, b, last := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	await := func(text string, present bool, nodes ...*testbed.Node) {
		t.Helper()
		for _, n := range nodes {
			testbed.Eventually(t, "the findings of "+n.Name+" to settle on "+text, func() bool {
				code, output := testbed.Run(t, "doctor", "--json", "--server", n.Addr)
				return (code == 0 || code == 7) && strings.Contains(output, text) == present
			})
		}
	}
	await(`"node-missing"`, false, c.Nodes...)

	write(a, expiring)
	write(b, expiring)
	a.Signal(syscall.SIGHUP)
	b.Signal(syscall.SIGHUP)
	await(`"kind":"file-differs","node":"c"`, true, c.Nodes...)
	write(last, expiring)
	last.Signal(syscall.SIGHUP)
	await(`"file-differs"`, false, c.Nodes...)

	last.Kill()
	await(`"kind":"node-missing","node":"c"`, true, a, b)
	last.Restart()
	await(`"node-missing"`, false, a, b)
}
