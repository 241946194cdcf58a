//go:build unix

package release_test

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/engine"
	"beanpole/internal/test/testbed"
)

const releasedLevel = int(engine.SecondLevel)

// An upgrade is a cluster under load whose nodes run the released program, the
// current one, or some of each.
type upgrade struct {
	*testing.T
	load *load
}

func TestAClusterOfTheReleaseUpgradesNodeByNode(t *testing.T) {
	t.Parallel()
	released, current := testbed.Released(t), testbed.Binary(t)
	// The smallest segments make the nodes take snapshots often.
	cluster := testbed.NewCluster(t, 3, "--config", "testdata/upgrade.toml", "-s", "4096")
	for _, n := range cluster.Nodes {
		n.StartAs(released)
	}
	cluster.Start()
	a, b, c := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	awaitLevel(t, c, releasedLevel)
	u := upgrade{t, startLoad(t, cluster)}
	u.serveUnder(c, 1)

	t.Log("node a is upgraded, and installs a snapshot from the released node c")
	u.sendSnapshot(c, a, current)

	t.Log("the upgraded node a leads two released nodes")
	u.serveUnder(a, 3) // the runs outlast the 2 s before a node warns of different rules
	t.Log("the released node b installs a snapshot from the upgraded node a")
	u.sendSnapshot(a, b, released)

	t.Log("node b is upgraded, and the released node c leads two upgraded nodes")
	u.restart(b, current)
	u.serveUnder(c, 1)

	for _, n := range cluster.Nodes {
		if level := levelOf(n); level > releasedLevel {
			t.Errorf("node %s is at feature level %d while a node runs the release", n.Name, level)
		}
	}

	t.Log("node c is upgraded while it leads")
	u.restart(c, current)
	awaitLevel(t, c, int(engine.LatestLevel))
	u.serveUnder(c, 1)

	u.load.stopAndAudit(t)
	for _, n := range cluster.Nodes {
		u.expectSameRules(n)
	}
}

func (u upgrade) stop(n *testbed.Node) {
	u.Helper()
	u.expectSameRules(n)
	if code := n.Stop(); code != 0 {
		u.Fatalf("node %s exited %d", n.Name, code)
	}
}

func (u upgrade) restart(n *testbed.Node, program string) {
	u.Helper()
	u.stop(n)
	n.RestartAs(program)
	n.AwaitService()
}

// expectSameRules fails if the node has taken the leader's rules for other than
// its own, although both read the same file.
func (u upgrade) expectSameRules(n *testbed.Node) {
	u.Helper()
	if strings.Contains(n.Log(), "this node's policies or schedules") {
		u.Errorf("node %s finds that its rules differ from the leader's", n.Name)
	}
}

// whileLeading runs a step from start to end within one term of a leader. A busy
// machine can cause an election, and the step is then repeated.
func (u upgrade) whileLeading(leader *testbed.Node, step func()) {
	u.Helper()
	for range 5 {
		var before testbed.NodeStatus
		testbed.Eventually(u, "node "+leader.Name+" to lead", func() bool {
			leader.Admin("transfer", leader.Name) // the status tells whether it worked
			before = leader.Status()[leader.Name]
			return before.Role == "leader"
		})
		step()
		if after := leader.Status()[leader.Name]; after.Role == "leader" && after.Term == before.Term {
			return
		}
	}
	u.Fatalf("node %s never stayed the leader for long enough", leader.Name)
}

// serveUnder requires that, under a leader, every node's clients get jobs through
// and the schedule runs a number of times.
func (u upgrade) serveUnder(leader *testbed.Node, runs int) {
	u.Helper()
	u.whileLeading(leader, func() {
		client := leader.Dial()
		defer client.Close()
		client.Expect("watch app.beats", "WATCHING 2")
		client.Do("flush-tube app.beats") // an earlier leader may have put a job
		u.load.awaitProgress(u.T)
		for range runs {
			id := expectReserved(u.T, client, "reserve", "beat")
			expectStats(u.T, client, "stats-job "+id, map[string]string{"pri": "7", "ttr": "600"})
			client.Expect("delete "+id, "DELETED")
		}
	})
}

// sendSnapshot stops a follower, and starts it as a program once it can catch up
// only from a snapshot. The leader takes that snapshot while it has clients in
// the middle of their work, and the follower must know all about them.
func (u upgrade) sendSnapshot(leader, follower *testbed.Node, program string) {
	u.Helper()
	u.whileLeading(leader, func() {
		u.stop(follower)
		sessions := openSessions(u.T, leader.Server)
		opened := leader.Status()[leader.Name].Applied
		u.discardLog(leader)
		follower.RestartAs(program)
		follower.AwaitService()
		if installed := installedSnapshot(follower); installed < opened {
			u.Fatalf("node %s installed no snapshot from index %d on; the last was at %d", follower.Name, opened, installed)
		}
		sessions.finish(u.T, follower.Server)
	})
}

// discardLog writes until the node has replaced its snapshot three times, and so
// has none of the entries that it has now.
func (u upgrade) discardLog(n *testbed.Node) {
	u.Helper()
	client := n.Dial()
	defer client.Close()
	client.Expect("use app.filler", "USING app.filler")
	snapshots := filepath.Join(n.Dir, "cluster", "*.snap")
	for range 3 {
		before := newestFile(u.T, snapshots)
		testbed.Eventually(u, "node "+n.Name+" to take a snapshot", func() bool {
			client.Expect("delete "+client.Put(0, 0, 60, strings.Repeat("x", 20_000)), "DELETED")
			return newestFile(u.T, snapshots) > before
		})
	}
}

var installation = regexp.MustCompile(`catching up from .*snapshot.* index=(\d+)`)

// installedSnapshot returns the index of the last snapshot that the node's process
// has fetched from a leader, or 0.
func installedSnapshot(n *testbed.Node) (index uint64) {
	for _, match := range installation.FindAllStringSubmatch(n.Log(), -1) {
		index, _ = strconv.ParseUint(match[1], 10, 64) // the pattern admits only digits
	}
	return index
}

var levelRise = regexp.MustCompile(`feature level has risen.*level=(\d+)`)

// levelOf returns the last feature level that the node's process has logged, or 0.
func levelOf(n *testbed.Node) (level int) {
	for _, match := range levelRise.FindAllStringSubmatch(n.Log(), -1) {
		level, _ = strconv.Atoi(match[1]) // the pattern admits only digits
	}
	return level
}

func awaitLevel(t *testing.T, n *testbed.Node, level int) {
	t.Helper()
	testbed.Eventually(t, "feature level "+strconv.Itoa(level), func() bool { return levelOf(n) == level })
}
