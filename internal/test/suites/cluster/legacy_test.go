//go:build unix

package cluster_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const outdated = "it runs the first release of beanpole"

// startFirstRelease returns a cluster of the first release, and its jobs. They are only
// in entries, since these weigh far too little for a snapshot after the one that founds it.
func startFirstRelease(t *testing.T) (*testbed.Cluster, []string) {
	t.Helper()
	rules := testbed.File(t, "b.toml", "[[tube]]\nmatch = 'default'\nmax_attempts = 1\ndead_letter = 'failed'\n")
	c := testbed.NewCluster(t, 3, "--config", rules)
	for _, n := range c.Nodes {
		n.StartAs(testbed.FirstRelease(t))
	}
	client := c.Start().Nodes[0].Leader().Dial()
	for i, after := range []string{"", "bury 2 5", "delete 3", "release 4 6 0", "", ""} {
		id := client.Put(i, i/5*9999, 600, fmt.Sprint("job", i+1))
		if after != "" {
			client.Expect("reserve-job "+id, "RESERVED "+id+" 4")
			client.Do(after)
		}
	}
	jobs := legacyJobs(client)
	if got := strings.Join(jobs, "\n"); len(jobs) != 5 || !strings.Contains(got, "buried") || !strings.Contains(got, "failed") || !strings.Contains(got, "delayed") {
		t.Fatalf("the first release has\n%s", got)
	}
	return c, jobs
}

func legacyJobs(client *testbed.Client) (jobs []string) {
	for id := 1; id <= 6; id++ {
		if line, job := client.Do(fmt.Sprint("peek ", id)); line != "NOT_FOUND" {
			stats := client.Stats(fmt.Sprint("stats-job ", id))
			for key := range strings.FieldsSeq(sampleKeys) {
				job += " " + stats[key]
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func expectLegacyJobs(t *testing.T, want []string, nodes ...*testbed.Node) {
	t.Helper()
	for _, n := range nodes {
		n.AwaitService()
		if got := legacyJobs(n.Dial()); !slices.Equal(got, want) {
			t.Errorf("node %s has %q, want %q", n.Name, got, want)
		}
	}
}

func TestAClusterOfTheFirstReleaseUpgradesWithAllNodesStopped(t *testing.T) {
	t.Parallel()
	c, jobs := startFirstRelease(t)
	for _, n := range c.Nodes {
		n.Kill()
	}
	a, b, forgotten := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	a.Start()
	b.Start()
	expectLegacyJobs(t, jobs, a, b)

	forgotten.Restart()
	a.AwaitLog(outdated)
	b.AwaitLog(outdated)
	if note := a.Status()[forgotten.Name].Note; !strings.Contains(note, outdated) {
		t.Errorf("the status says %q", note)
	}
	forgotten.AwaitLog("cut off")
	a.AwaitService()

	forgotten.RestartAs(testbed.Binary(t))
	forgotten.AwaitLog("feature level has risen")
	expectLegacyJobs(t, jobs, c.Nodes...)
	a.Dial().Expect(testbed.PutCommand(0, 0, 60, "next"), "INSERTED 7")
}

func TestAClusterOfTheFirstReleaseUpgradesNodeByNodeOnlyThroughTheSecond(t *testing.T) {
	t.Parallel()
	c, jobs := startFirstRelease(t)
	a := c.Nodes[0]
	a.Stop()
	refused := testbed.Spawn(t, exec.Command(testbed.Binary(t), append(a.Args(), "-l", "127.0.0.1", "-p", testbed.FreePort(t))...))
	if code := refused.Wait(); code != 1 || !strings.Contains(refused.Log(), "cannot start beside node b at "+c.Nodes[1].Peer+": "+outdated) {
		t.Fatalf("the node exited with %d, and logged:\n%s", code, refused.Log())
	}
	a.Restart()
	expectLegacyJobs(t, jobs, a)

	for _, program := range []string{testbed.Released(t), testbed.Binary(t)} {
		for _, n := range c.Nodes {
			n.Stop()
			n.StartAs(program)
			expectLegacyJobs(t, jobs, n)
		}
		c.Nodes[2].AwaitLog("feature level has risen")
	}
}

// A member that is down keeps the cluster at the first level.
func TestNodesOfTheSecondReleaseAndTheseWorkTogetherAtTheFirstLevel(t *testing.T) {
	t.Parallel()
	c, jobs := startFirstRelease(t)
	for _, n := range c.Nodes {
		n.Kill()
	}
	node, released := c.Nodes[0], c.Nodes[1]
	node.Start("--shutdown-grace", "1h")
	released.StartAs(testbed.Released(t))
	expectLegacyJobs(t, jobs, node, released)
	run(t, 4, "drain-cluster needs feature level 2", "drain", "on", "--all", "--server", node.Addr)

	worker := node.Dial()
	worker.Expect("use other", "USING other")
	worker.Expect("reserve-job "+worker.Put(0, 0, 600, "a"), "RESERVED 7 1")
	if code := node.Stop(); code != 0 {
		t.Errorf("exited with %d", code)
	}
	node.AwaitLog("stopping without a grace")
	c.Nodes[2].StartAs(testbed.Released(t))
	released.AwaitService()
	released.Dial().Expect("reserve-job 7", "RESERVED 7 1")
}
