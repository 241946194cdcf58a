//go:build unix

package cluster_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

const (
	keeping  = "[[tube]]\nmatch = 'default'\nmax_jobs = 100\n"
	expiring = "[[tube]]\nmatch = 'def*'\nexpire_after = '1s'\n"
)

// startWithFiles starts a cluster in which each node has a copy of a config file.
func startWithFiles(t *testing.T, program, config string) (c *testbed.Cluster, write func(*testbed.Node, string)) {
	t.Helper()
	c, paths := testbed.NewCluster(t, 3), map[*testbed.Node]string{}
	for _, n := range c.Nodes {
		paths[n] = testbed.File(t, "beanpole.toml", config)
		n.StartAs(program, "--config", paths[n])
	}
	return c.Start(), func(n *testbed.Node, config string) { check(t, os.WriteFile(paths[n], []byte(config), 0o600)) }
}

func awaitPolicy(t *testing.T, n *testbed.Node, match string) {
	t.Helper()
	client := n.Dial()
	testbed.Eventually(t, "the policy for "+match, func() bool {
		return strings.Trim(client.Stats("describe-tube default")["policy-match"], `"`) == match
	})
}

// expectKeptUnder makes a node with an old file the leader, and requires job 1 to outlast that.
func expectKeptUnder(t *testing.T, stale *testbed.Node) {
	t.Helper()
	order(t, stale, "leader "+stale.Name, "transfer", stale.Name)
	testbed.Eventually(t, "a note of the old file", func() bool {
		stdout, _, _ := stale.Admin("status")
		return strings.Contains(stale.Status()[stale.Name].Note, "not those in force") && strings.Contains(stdout, "not those in force")
	})
	awaitPolicy(t, stale, "default")
	expectBody(t, stale.Dial(), "1", "kept")
}

func TestAnOldFileDoesNotComeIntoForceByAnElection(t *testing.T) {
	t.Parallel()
	c, write := startWithFiles(t, testbed.Binary(t), expiring)
	leader := c.Nodes[0].Leader()
	fresh, stale := leader.Others()[0], leader.Others()[1]
	write(fresh, keeping)
	fresh.Signal(syscall.SIGHUP)
	leader.AwaitLog("a reload")
	leader.Dial().Put(0, 0, 60, "kept")

	write(stale, "# Only a comment is new.\n"+expiring)
	stale.Restart()
	stale.AwaitService()
	expectKeptUnder(t, stale)

	write(leader, strings.Replace(keeping, "default", "d*", 1))
	leader.Restart()
	awaitPolicy(t, stale, "d*")
	stale.AwaitLog("a start with a changed config file")
}

func TestAnOldFileDoesNotComeIntoForceByAnUpgrade(t *testing.T) {
	t.Parallel()
	c, write := startWithFiles(t, testbed.Released(t), keeping)
	leader := c.Nodes[0].Leader()
	leader.Dial().Put(0, 0, 60, "kept")
	stale := leader.Others()[0]
	write(stale, expiring)
	stale.RestartAs(testbed.Binary(t))
	stale.AwaitService()
	expectKeptUnder(t, stale)

	for _, n := range stale.Others() {
		n.RestartAs(testbed.Binary(t))
		n.AwaitService()
	}
	stale.AwaitLog("feature level has risen")
	stale.Restart()
	stale.AwaitService()
	expectKeptUnder(t, stale)
}
