//go:build unix

package cluster_test

import (
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const atMostOnce = `
[[tube]]
match = "default"
max_attempts = 1
dead_letter = "failed"
`

// startAtLatestLevel returns the leader of a cluster whose level and policies are in force.
func startAtLatestLevel(t *testing.T, config string) *testbed.Node {
	t.Helper()
	leader := testbed.StartCluster(t, 3, "--config", testbed.File(t, "beanpole.toml", config)).Nodes[0].Leader()
	leader.AwaitLog("feature level has risen")
	client := leader.Dial()
	testbed.Eventually(t, "the policy to be in force", func() bool { return client.Stats("describe-tube default")["policy-match"] != "" })
	return leader
}

func TestAJobForAWorkerOfADeadNodeUsesNoAttempt(t *testing.T) {
	t.Parallel()
	const workers = 20
	leader := startAtLatestLevel(t, atMostOnce)
	follower, producer := leader.Others()[0], leader.Dial()

	// This job did reach its worker, so it must not run again.
	holder := follower.Dial()
	holder.Send("reserve\r\n")
	awaitStat(t, producer, "current-waiting", "1")
	producer.Put(0, 0, 600, "seen")
	if line, body := holder.Reply(); line != "RESERVED 1 4" || body != "seen" {
		t.Fatalf("the worker got %q and %q", line, body)
	}

	for range workers {
		follower.Dial().Send("reserve\r\n")
	}
	awaitStat(t, producer, "current-waiting", strconv.Itoa(workers))
	follower.Kill()
	// One write, since all of it must come before the leader gives the node up.
	producer.Send(strings.Repeat(testbed.PutCommand(0, 0, 600, "unseen")+"\r\n", workers) + "stats-job 2\r\n")
	for i := range workers {
		if line, _ := producer.Reply(); line != "INSERTED "+strconv.Itoa(i+2) {
			t.Fatalf("a put got %q", line)
		}
	}
	if _, stats := producer.Reply(); !strings.Contains(stats, "state: reserved\n") {
		t.Fatalf("the job is not with a worker that is gone: %s", stats)
	}
	awaitStat(t, producer, "current-jobs-reserved", "0")

	expectStat(t, producer, "stats-tube default", "current-jobs-ready", strconv.Itoa(workers))
	expectStat(t, producer, "describe-job 2", "attempts", "0")
	expectStat(t, producer, "stats-job 2", "reserves", "0")
	expectStat(t, producer, "stats-job 1", "tube", "failed")
}

func TestRestartingAWholeClusterCountsNoReservation(t *testing.T) {
	t.Parallel()
	leader := startAtLatestLevel(t, "[[tube]]\nmatch = \"default\"\nmax_attempts = 2\n")
	nodes, holder := append(leader.Others(), leader), leader.Dial()
	holder.Put(0, 0, 600, "held")
	holder.Expect("reserve", "RESERVED 1 4")
	for _, n := range nodes {
		n.Dial().Send("reserve\r\n")
	}
	awaitStat(t, holder, "current-waiting", "3")
	for _, n := range nodes {
		n.Kill()
	}
	for _, n := range nodes {
		n.Start()
	}
	for _, n := range nodes {
		n.AwaitService()
	}

	client := leader.Dial()
	awaitStat(t, client, "current-waiting", "0")
	expectStat(t, client, "stats-job 1", "state", "ready")
	expectStat(t, client, "stats-job 1", "reserves", "0")
	expectStat(t, client, "describe-job 1", "attempts", "1")
}
