//go:build unix

package cluster_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// leaveJobs has a server put a buried job and a delayed one, and kills it.
func leaveJobs(s *testbed.Server) {
	client := s.Dial()
	client.Expect("use old", "USING old")
	client.Put(0, 0, 60, "buried")
	client.Expect("watch old", "WATCHING 2")
	client.Expect("reserve", "RESERVED 1 6")
	client.Expect("bury 1 0", "BURIED")
	client.Put(0, 3600, 60, "later")
	s.Kill()
}

func expectLeftJobs(t *testing.T, client *testbed.Client) {
	t.Helper()
	expectBody(t, client, "1", "buried")
	expectStat(t, client, "stats-tube old", "current-jobs-buried", "1")
	expectStat(t, client, "stats-tube old", "current-jobs-delayed", "1")
}

func TestASingleServersDirectorySeedsACluster(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB, ...string) *testbed.Server{"beanpole": testbed.Start, "beanstalkd": testbed.Beanstalkd} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := testbed.NewCluster(t, 3)
			seed := c.Nodes[1]
			leaveJobs(start(t, "-b", seed.Dir))
			start(t, "-b", c.Nodes[0].Dir).Kill() // a log that never had a job is no rival
			for _, n := range c.Start().Nodes {
				expectLeftJobs(t, n.Dial())
			}
			client := c.Nodes[0].Dial()
			client.PutAfter(2, 0, 0, 60, "new")
			client.Expect("delete 1", "DELETED")

			seed.Restart()
			seed.AwaitService()
			seed.Dial().Expect("peek 1", "NOT_FOUND")
			kept, err := filepath.Glob(filepath.Join(seed.Dir, "before-cluster.*"))
			if err != nil || len(kept) != 1 {
				t.Fatalf("the old log is in %v (%v)", kept, err)
			}
			expectLeftJobs(t, testbed.Start(t, "-b", kept[0]).Dial())
		})
	}
}

func TestTwoSeedsAreRefused(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 3)
	for _, n := range c.Nodes[:2] {
		leaveJobs(testbed.Start(t, "-b", n.Dir))
	}
	for _, n := range c.Nodes {
		n.Start()
	}
	for _, n := range c.Nodes[:2] {
		n.AwaitLog("only one can seed")
		n.Wait()
		expectLeftJobs(t, testbed.Start(t, "-b", n.Dir).Dial())
	}
}

func TestASeedCannotJoinAClusterThatExists(t *testing.T) {
	t.Parallel()
	late := testbed.StartCluster(t, 1).NewNode()
	leaveJobs(testbed.Start(t, "-b", late.Dir))
	refusedStart(t, 1, "cannot be seeded", late.Args()...)
	expectLeftJobs(t, testbed.Start(t, "-b", late.Dir).Dial())
}

func TestADamagedSeedIsRefused(t *testing.T) {
	t.Parallel()
	n := testbed.NewCluster(t, 1).Nodes[0]
	leaveJobs(testbed.Start(t, "-b", n.Dir))
	damage(t, filepath.Join(n.Dir, "0000000001.wal"), "buried")
	refusedStart(t, 1, "beanpole repair", n.Args()...)
}

func damage(t *testing.T, path, text string) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, []byte(strings.Replace(string(data), text, strings.ToUpper(text), 1)), 0o600))
}

func TestAWrongStartLeavesAMembersDirectoryAlone(t *testing.T) {
	t.Parallel()
	n := testbed.StartCluster(t, 1).Nodes[0]
	id := n.Dial().Put(0, 0, 60, "precious")
	refusedStart(t, 10, "in use", "-b", n.Dir)
	n.Stop()

	before := files(t, n.Dir)
	refusedStart(t, 1, "belongs to a node of a cluster", "-b", n.Dir)
	refusedStart(t, 1, "belongs to node a, not b", "-b", n.Dir, "--node", "b", "--peers", "b="+n.Peer)
	run(t, 1, "belongs to a node of a cluster", "repair", n.Dir)
	// Closing a log adds a mark, in the zeroes at its end.
	kept := func(was, is string) bool { return strings.HasPrefix(is, strings.TrimRight(was, "\x00")) }
	if !maps.EqualFunc(before, files(t, n.Dir), kept) {
		t.Error("a file has come, gone or been written over")
	}
	inner := filepath.Join(n.Dir, "cluster")
	refusedStart(t, 1, "a cluster's", "-b", inner)
	refusedStart(t, 1, "a cluster's", "-b", inner, "--node", "a", "--peers", "a="+n.Peer)
	run(t, 1, "a cluster's", "repair", inner)
	n.Restart()
	n.AwaitService()
	expectBody(t, n.Dial(), id, "precious")

	n.Stop()
	damage(t, filepath.Join(inner, "0000000001.wal"), "precious")
	refusedStart(t, 1, "add it again", n.Args()...)
}

func TestNodesThatDisagreeOnThePeersWait(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 2)
	a := c.Nodes[0]
	a.Start()
	c.NewNode()
	c.Nodes[1].Start()
	a.AwaitLog("node b was given other --peers")
	if status := a.Status()["a"]; a.Serves() || status.Role != "joining" || !strings.Contains(status.Note, "other --peers") {
		t.Fatalf("the node serves, or its status is %+v", status)
	}
	run(t, 1, "a node without a majority", "tubes", "--server", a.Addr)
	if code := a.Stop(); code != 0 {
		t.Fatalf("the node exited %d", code)
	}
}

func TestBadFlags(t *testing.T) {
	t.Parallel()
	peers := "a=127.0.0.1:" + testbed.FreePort(t)
	node := "-b " + t.TempDir() + " --node a --peers " + peers
	for flags, want := range map[string]string{
		"--node a":                          "both --node and --peers",
		"--peers " + peers:                  "both --node and --peers",
		"--peer-plain":                      "need --node and --peers",
		"--node a --peers " + peers:         "needs -b",
		node + " --node b":                  "does not list this node",
		node + "," + peers:                  "repeats a name",
		node + ",b=127.0.0.1":               "want HOST:PORT",
		node + ",b=0.0.0.0:1":               "the others can reach",
		node + " -z 16777217":               "at most 16777216",
		node + " --peer-cert c":             "needs all of",
		node + " --peer-listen 1":           "want HOST:PORT",
		node + " --peer-plain --peer-ca ca": "needs all of",
	} {
		refusedStart(t, 5, want, strings.Fields(flags)...)
	}
	refusedStart(t, 1, "--peer-plain", strings.Fields(node+" --peer-listen 0.0.0.0:0")...)
}
