//go:build unix

// Package faults_test does random harm to a cluster of real processes under load,
// and holds what is left against all that the clients were told. The seed decides
// the faults; their timing against the load is the system's.
package faults_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

var (
	faultCount = flag.Int("faults", len(faults), "how many faults to cause")
	nodeCount  = flag.Int("nodes", 3, "the size of the cluster")
	seed       = flag.Uint64("seed", 1, "decides the faults")
)

// A fault does its harm, and undoes it. Its victims are a minority.
type fault struct {
	name  string
	cause func(t *testing.T, c *testbed.Cluster, victims []*testbed.Node, wait func())
}

var faults = []fault{
	{"SIGKILL", func(_ *testing.T, _ *testbed.Cluster, victims []*testbed.Node, wait func()) {
		each(victims, (*testbed.Node).Kill)
		wait()
		each(victims, restart)
	}},
	{"SIGSTOP", func(_ *testing.T, _ *testbed.Cluster, victims []*testbed.Node, wait func()) {
		each(victims, func(n *testbed.Node) { n.Signal(syscall.SIGSTOP) })
		wait()
		each(victims, func(n *testbed.Node) { n.Signal(syscall.SIGCONT) })
	}},
	{"partition", func(_ *testing.T, c *testbed.Cluster, victims []*testbed.Node, wait func()) {
		c.Partition(victims...)
		wait()
		c.Partition()
	}},
	// The victims come back with entries that the others may have overwritten.
	{"partition, then SIGKILL", func(_ *testing.T, c *testbed.Cluster, victims []*testbed.Node, wait func()) {
		c.Partition(victims...)
		wait()
		each(victims, restart)
		c.Partition()
	}},
	{"SIGKILL of all", func(_ *testing.T, c *testbed.Cluster, _ []*testbed.Node, _ func()) {
		each(c.Nodes, (*testbed.Node).Kill)
		each(c.Nodes, restart)
	}},
	{"rolling restart", func(t *testing.T, c *testbed.Cluster, _ []*testbed.Node, _ func()) {
		for _, n := range c.Nodes {
			if code := n.Stop(); code != 0 {
				t.Fatalf("node %s exited with %d", n.Name, code)
			}
			n.Restart()
			n.AwaitService()
		}
	}},
}

func each(nodes []*testbed.Node, do func(*testbed.Node)) {
	for _, n := range nodes {
		do(n)
	}
}

func restart(n *testbed.Node) { n.Restart() }

// startCluster has small segments, so that snapshots are taken and sent all along.
func startCluster(t *testing.T, size int) *testbed.Cluster {
	t.Helper()
	return testbed.NewCluster(t, size, "-s", "16384").Relayed().Start()
}

func TestNoJobIsLostOrDoubled(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*seed, 0))
	c, book := startCluster(t, *nodeCount), newLedger()
	stop := startLoad(t, c, book)
	book.awaitProgress(t)

	var turn []int // so that each kind comes as often as the others
	for i := range *faultCount {
		if len(turn) == 0 {
			turn = random.Perm(len(faults))
		}
		f, length := faults[turn[0]], chooseLength(random)
		turn = turn[1:]
		victims, who := chooseVictims(random, c)
		t.Logf("fault %d: %s", i+1, f.name)
		f.cause(t, c, victims, func() {
			t.Logf("  of %s, for %v", who, length)
			time.Sleep(length)
		})
		each(c.Nodes, (*testbed.Node).AwaitService)
		book.awaitProgress(t)
	}

	stop()
	problems := book.audit(remains(t, c))
	t.Log(book)
	for _, p := range problems[:min(len(problems), 20)] {
		t.Error(p)
	}
}

// chooseLength mostly falls around an election. Otherwise it is long enough for
// a node to close its clients, and for the rest to give it up.
func chooseLength(random *rand.Rand) time.Duration {
	longest := 1500
	if random.IntN(3) == 0 {
		longest = 8000
	}
	return time.Duration(random.IntN(longest)) * time.Millisecond
}

// chooseVictims includes the leader every other time.
func chooseVictims(random *rand.Rand, c *testbed.Cluster) (victims []*testbed.Node, who string) {
	leader := c.Nodes[0].Leader()
	victims, who = leader.Others(), "follower"
	random.Shuffle(len(victims), func(i, j int) { victims[i], victims[j] = victims[j], victims[i] })
	if random.IntN(2) == 0 {
		victims[0], who = leader, "leader"
	}
	victims = victims[:1+random.IntN((len(c.Nodes)-1)/2)]
	var names []string
	for _, n := range victims {
		names = append(names, n.Name)
	}
	return victims, who + " " + strings.Join(names, " and follower ")
}

// A cluster whose disks all go back in time does lose jobs, and brings others back.
func TestTheLedgerCatchesARollback(t *testing.T) {
	t.Parallel()
	c, book := startCluster(t, 3), newLedger()
	put := func(delay int) (body, id string) {
		client := c.Nodes[0].Dial()
		defer client.Close()
		client.Expect("use "+workTube, "USING "+workTube)
		body = book.newJob()
		id = client.Put(0, delay, pastTheEnd, body)
		book.inserted(body, parseID(t, id))
		return body, id
	}
	withDisks := func(do func(dir, backup string) error) {
		each(c.Nodes, (*testbed.Node).Kill)
		for _, n := range c.Nodes {
			if err := do(n.Dir, n.Dir+".backup"); err != nil {
				t.Fatal(err)
			}
		}
		each(c.Nodes, restart)
		each(c.Nodes, (*testbed.Node).AwaitService)
	}

	early, earlyID := put(0)
	withDisks(func(dir, backup string) error { return os.CopyFS(backup, os.DirFS(dir)) })
	_, lateID := put(pastTheEnd)
	stop := startLoad(t, c, book)
	testbed.Eventually(t, "the first job to be done", func() bool { return book.isDeleted(early) })
	stop()
	if problems := book.audit(remains(t, c)); len(problems) > 0 {
		t.Fatalf("before the rollback: %q", problems)
	}

	withDisks(func(dir, backup string) error { return errors.Join(os.RemoveAll(dir), os.Rename(backup, dir)) })
	problems := book.audit(remains(t, c))
	for _, want := range []string{"job " + earlyID + " was deleted, but is still there", "job " + lateID + " is lost"} {
		if !slices.Contains(problems, want) {
			t.Errorf("%q is not among %q", want, problems)
		}
	}
}
