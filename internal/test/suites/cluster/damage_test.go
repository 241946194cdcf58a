//go:build unix

package cluster_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const (
	damagedBody = "the body that gets damaged"
	intactBody  = "the body after it"
)

func bodyFiles(t *testing.T, n *testbed.Node) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(n.Dir, "cluster", "*.bodies"))
	check(t, err)
	return paths
}

// bodyCopies calls found with each finished file and offset at which a node has damagedBody intact.
func bodyCopies(t *testing.T, n *testbed.Node, found func(path string, offset int)) {
	t.Helper()
	for _, path := range bodyFiles(t, n) {
		data, _ := os.ReadFile(path) // it may have been removed
		if offset := bytes.Index(data, []byte(damagedBody)); offset >= 0 && bytes.HasSuffix(data, []byte("beanbody")) {
			found(path, offset)
		}
	}
}

func awaitBodyOnDisk(t *testing.T, n *testbed.Node) {
	t.Helper()
	testbed.Eventually(t, "node "+n.Name+" to store the body", func() (stored bool) {
		bodyCopies(t, n, func(string, int) { stored = true })
		return stored
	})
}

func damageBody(t *testing.T, nodes ...*testbed.Node) {
	t.Helper()
	for _, n := range nodes {
		bodyCopies(t, n, func(path string, offset int) {
			f, err := os.OpenFile(path, os.O_WRONLY, 0)
			check(t, err)
			_, err = f.WriteAt([]byte("THE"), int64(offset))
			check(t, err)
			check(t, f.Close())
		})
	}
}

// startWithBodiesOnDisk returns a cluster whose jobs 1 and 2 have their bodies only in files.
func startWithBodiesOnDisk(t *testing.T) (*testbed.Cluster, map[*testbed.Node]string) {
	t.Helper()
	c := testbed.NewCluster(t, 3, "-s", "65536")
	sites := startWithHTTP(t, c)
	client := c.Nodes[0].Dial()
	client.Put(0, 0, 600, damagedBody)
	client.Put(0, 0, 600, intactBody)
	client.Expect("use filler", "USING filler")
	// A later snapshot shows that the log names the one which stored them.
	for _, n := range c.Nodes {
		testbed.Eventually(t, "node "+n.Name+" to take snapshots", func() bool {
			client.Put(0, 0, 600, strings.Repeat("x", 20000))
			return len(bodyFiles(t, n)) > 4
		})
	}
	for _, n := range c.Nodes {
		n.Restart()
	}
	return c.Start(), sites
}

func expectReserved(t *testing.T, worker *testbed.Client, want string) {
	t.Helper()
	if line, body := worker.Reply(); body != want {
		t.Fatalf("the worker got %q and %q, want %q", line, body, want)
	}
}

func TestADamagedBodyIsFetchedAndStoredAgain(t *testing.T) {
	t.Parallel()
	c, sites := startWithBodiesOnDisk(t)
	damaged, worker := c.Nodes[0], c.Nodes[0].Dial()
	damageBody(t, damaged)
	worker.Send("reserve\r\n")
	expectReserved(t, worker, damagedBody)
	expectStat(t, worker, "stats-job 1", "reserves", "1")
	expectStat(t, worker, "stats-job 1", "buries", "0")
	damaged.AwaitLog("fetched a job's body from another node")
	if series := testbed.Metrics(t, sites[damaged]); series["beanpole_body_repairs_total"] == 0 || series["beanpole_damaged_jobs"] != 0 {
		t.Errorf("it counts %v repairs and %v damaged jobs", series["beanpole_body_repairs_total"], series["beanpole_damaged_jobs"])
	}

	// The new copy is the only one left, and the damaged one does not stand in its way.
	awaitBodyOnDisk(t, damaged)
	damageBody(t, damaged.Others()...)
	damaged.Restart()
	for _, n := range c.Nodes {
		n.AwaitService()
		expectBody(t, n.Dial(), "1", damagedBody)
	}
}

func TestAWorkerWaitsForTheOnlyNodeThatHasItsBody(t *testing.T) {
	t.Parallel()
	c, _ := startWithBodiesOnDisk(t)
	leader := c.Nodes[0].Leader()
	down := leader.Others()[0]
	down.Kill()
	damageBody(t, down.Others()...)
	waiting, other := leader.Dial(), leader.Dial()
	waiting.Send("reserve\r\n")
	leader.AwaitLog("whoever wants it waits")
	other.Send("reserve\r\n")
	expectReserved(t, other, intactBody)

	down.Restart()
	expectReserved(t, waiting, damagedBody)
	expectStat(t, other, "stats-job 1", "reserves", "1")
	expectStat(t, other, "stats-job 1", "buries", "0")
}

func TestAJobIsBuriedIfEveryCopyOfItsBodyIsDamaged(t *testing.T) {
	t.Parallel()
	c, _ := startWithBodiesOnDisk(t)
	damageBody(t, c.Nodes...)
	worker := c.Nodes[0].Dial()
	worker.Send("reserve\r\n")
	expectReserved(t, worker, intactBody)
	c.Nodes[0].AwaitLog("damaged on every node")

	// It keeps no new node out, and can be deleted.
	replace(t, c.Nodes[1], c.Nodes[0])
	for _, n := range c.Nodes {
		n.AwaitService()
		client := n.Dial()
		expectStat(t, client, "stats-job 1", "state", "buried")
		client.Expect("peek 1", "INTERNAL_ERROR")
		client.Expect("reserve-job 1", "NOT_FOUND")
	}
	worker.Expect("delete 1", "DELETED")
}

// replace starts a node anew on an empty directory, and has it admitted.
func replace(t *testing.T, n, through *testbed.Node) {
	t.Helper()
	n.Kill()
	check(t, os.RemoveAll(n.Dir))
	n.Restart()
	order(t, through.Leader(), "added "+n.Name, "add", n.Name+"="+n.Peer)
}
