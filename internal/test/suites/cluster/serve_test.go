//go:build unix

package cluster_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

func TestNodesActAsOneServer(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1, 3, 5} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			c := testbed.StartCluster(t, size)
			for i, n := range c.Nodes {
				worker := c.Nodes[(i+1)%size].Dial()
				worker.Send("reserve\r\n")
				awaitStat(t, n.Dial(), "current-waiting", "1")
				id := n.Dial().Put(0, 0, 60, n.Name)
				if line, body := worker.Reply(); line != fmt.Sprintf("RESERVED %d 1", i+1) || body != n.Name {
					t.Fatalf("the worker got %q and %q", line, body)
				}
				n.Dial().Expect("delete "+id, "NOT_FOUND") // it is the worker's
				worker.Expect("delete "+id, "DELETED")
			}
		})
	}
}

func TestJobsOutliveTheDeathOfEveryNode(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3, "-s", "4096")
	client := c.Nodes[1].Dial()
	bodies := map[string]string{}
	founding := map[*testbed.Node]string{}
	for _, n := range c.Nodes {
		founding[n] = oldestSnapshot(t, n)
	}
	for i := range 20 {
		body := strings.Repeat(fmt.Sprint(i%10), 3000)
		bodies[client.Put(0, 0, 600, body)] = body
	}
	for _, n := range c.Nodes {
		testbed.Eventually(t, "node "+n.Name+" to keep jobs in a snapshot", func() bool { return oldestSnapshot(t, n) != founding[n] })
	}
	client.Expect("reserve", "RESERVED 1 3000")
	for _, n := range c.Nodes {
		n.Kill()
	}
	for _, n := range c.Nodes {
		n.Restart()
	}
	for _, n := range c.Start().Nodes {
		client := n.Dial()
		for id, body := range bodies {
			expectBody(t, client, id, body)
		}
		awaitStat(t, client, "current-jobs-ready", "20")
	}
}

func oldestSnapshot(t *testing.T, n *testbed.Node) (path string) {
	t.Helper()
	testbed.Eventually(t, "node "+n.Name+" to have a snapshot", func() bool {
		paths, err := filepath.Glob(filepath.Join(n.Dir, "cluster", "*.snap"))
		check(t, err)
		if len(paths) > 0 {
			path = paths[0]
		}
		return path != ""
	})
	return path
}

func TestTheLargestJobGetsThrough(t *testing.T) {
	// That binary may have the race detector, which takes longer over such a
	// body than the followers wait for their leader.
	t.Setenv("BEANPOLE_BINARY", "")
	c := testbed.StartCluster(t, 3, "-z", "16777216")
	followers := c.Nodes[0].Leader().Others()
	body := strings.Repeat("0123456789abcdef", 1<<20)
	expectBody(t, followers[1].Dial(), followers[0].Dial().Put(0, 0, 60, body), body)
}

func TestAnIdleClusterWritesNothing(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3)
	a := c.Nodes[0]
	a.Dial().Put(0, 3600, 60, "later")
	a.Dial().Send("reserve\r\n")
	awaitStat(t, a.Dial(), "current-waiting", "1")

	// On a busy machine an election may fall into one span, but not into each.
	testbed.Eventually(t, "two seconds without a write", func() bool {
		var before []map[string]string
		for _, n := range c.Nodes {
			before = append(before, files(t, n.Dir))
		}
		time.Sleep(2 * time.Second)
		for i, n := range c.Nodes {
			if !maps.Equal(before[i], files(t, n.Dir)) {
				return false
			}
		}
		return true
	})
	// Nodes that had died, or closed their clients, would have written nothing either.
	for _, n := range c.Nodes {
		expectStat(t, n.Dial(), "stats", "current-waiting", "1")
	}
}

func TestADelayEndsWithNoClientAsking(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3)
	follower := c.Nodes[0].Leader().Others()[0]
	producer, worker := follower.Dial(), follower.Dial()
	// The put is the last command, since any later one could end the delay itself.
	worker.Send("reserve\r\n")
	awaitStat(t, producer, "current-waiting", "1")
	producer.Put(0, 1, 60, "due")
	if line, _ := worker.Reply(); line != "RESERVED 1 3" {
		t.Fatalf("the worker got %q", line)
	}
}

func TestAScheduleFiresOnceForTheCluster(t *testing.T) {
	t.Parallel()
	rules := testbed.File(t, "b.toml", "[[schedule]]\nname = 'beat'\ncron = '@every 1s'\ntube = 'default'\nbody = 'x'\n")
	began := time.Now()
	c := testbed.NewCluster(t, 3, "--config", rules)
	sites := startWithHTTP(t, c)
	leader := c.Nodes[0].Leader()
	follower := leader.Others()[0]
	worker := follower.Dial()
	const jobs = 5
	for id := 1; id <= jobs; id++ {
		worker.Expect("reserve", fmt.Sprintf("RESERVED %d 1", id))
		worker.Expect(fmt.Sprint("delete ", id), "DELETED")
		if id == jobs-2 {
			leader.Kill()
		}
	}
	// A second firing would be a put or a skip. However slow the machine, no more can be due.
	series := testbed.Metrics(t, sites[follower])
	runs := series[`beanpole_schedule_puts_total{schedule="beat"}`] + series[`beanpole_schedule_skips_total{schedule="beat"}`]
	if passed := time.Since(began).Seconds(); runs < jobs || runs > passed+1 {
		t.Fatalf("the schedule fired %v times in %.1f s", runs, passed)
	}
}

func TestANodeSaysThatItsFileDiffers(t *testing.T) {
	t.Parallel()
	const (
		unique  = "[[tube]]\nmatch = 'default'\nunique = true\n"
		warning = "are not those in force"
	)
	c := testbed.NewCluster(t, 3)
	paths := map[*testbed.Node]string{}
	for _, n := range c.Nodes {
		paths[n] = testbed.File(t, "b.toml", unique)
		n.Start("--config", paths[n])
	}
	leader := c.Start().Nodes[0].Leader()
	odd := leader.Others()[0]
	check(t, os.WriteFile(paths[odd], nil, 0o600))
	odd.Signal(syscall.SIGHUP)
	leader.AwaitLog(warning)
	if first := leader.Dial().Put(0, 0, 60, "same"); leader.Dial().Put(0, 0, 60, "same") == first {
		t.Fatal("the leader's own policy is still in force on it")
	}
	if strings.Contains(odd.Log(), warning) {
		t.Error("the node whose file is in force has warned")
	}
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	flags := func(own testbed.Certificate, ca string) []string {
		return []string{"--peer-cert", own.Cert, "--peer-key", own.Key, "--peer-ca", ca}
	}
	old, next := testbed.NewAuthority(t), testbed.NewAuthority(t)
	own := old.Issue("node")
	c := testbed.NewCluster(t, 3)
	c.LinkFlags = flags(own, old.Cert)
	a := c.Start().Nodes[0]
	expectBody(t, c.Nodes[1].Dial(), a.Dial().Put(0, 0, 60, "secret"), "secret")

	renewed := next.Issue("node")
	status := []string{"cluster", "status", "--peer", a.Peer}
	run(t, 2, "both or neither use TLS", status...)
	run(t, 2, "tls: ", append(status, flags(renewed, old.Cert)...)...)

	for from, to := range map[string]string{renewed.Cert: own.Cert, renewed.Key: own.Key, next.Cert: old.Cert} {
		data, err := os.ReadFile(from)
		check(t, err)
		check(t, os.WriteFile(to, data, 0o600))
	}
	for _, n := range c.Nodes {
		n.Signal(syscall.SIGHUP)
		n.AwaitLog("reloaded the certificate for nodes")
	}
	// Both its new links and the others' need the new authority.
	a.Restart()
	a.AwaitService()
}
