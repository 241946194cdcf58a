package compat_test

import (
	"flag"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

var through = flag.String("through", "", "test the clients with clusters, on the leader or on a follower")

// serveCluster gives clients a node that has the role, at least until a crash.
func serveCluster(t *testing.T, role string, flags []string) service {
	t.Helper()
	c := testbed.NewCluster(t, 3, flags...)
	for _, n := range c.Nodes {
		n.Start()
	}
	// Reading a log costs far less than connecting again and again until the election.
	c.Nodes[0].AwaitLog("the cluster has a leader")
	node := c.Start().Nodes[0].Leader()
	if role == "follower" {
		node = node.Others()[0]
	}
	return service{addr: node.Addr, crash: func() {
		for _, n := range c.Nodes {
			n.Kill()
		}
		for _, n := range c.Nodes {
			n.Restart()
		}
		c.Start()
	}}
}

// TestClusterServesEveryClient runs the clients' tests again, in a process of
// their own, so that none has to be listed here. They mostly wait for elections.
func TestClusterServesEveryClient(t *testing.T) {
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(os.Args[0], "-through", role,
				"-test.skip=^TestCluster|Differential|TLS|Stunnel", "-test.parallel=4", "-test.timeout=12m", "-test.v")
			if role == "leader" {
				// That binary may have the race detector, which makes nodes costly. A
				// follower's clients pass through the leader too, so one run with it is enough.
				cmd.Env = append(os.Environ(), "BEANPOLE_BINARY=")
			}
			output, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(output), "--- PASS: TestGoBeanstalk") {
				t.Fatalf("%v:\n%s", err, output)
			}
			testbed.Need(t, "a client", !strings.Contains(string(output), " is missing;"))
		})
	}
}

// Pheanstalk reconnects in silence, so the script counts the connections too.
func TestClusterKeepsPheanstalksStateThroughTheLeadersDeath(t *testing.T) {
	t.Parallel()
	pheanstalk.need(t)
	leader := testbed.StartCluster(t, 3).Nodes[0].Leader()
	survivor := leader.Others()[0]

	cmd := exec.Command("php", "testdata/pheanstalk/failover.php", survivor.Host, survivor.Port)
	proceed, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	client := testbed.Spawn(t, cmd)
	client.AwaitLog("holding\n")
	leader.Kill()
	if _, err := io.WriteString(proceed, "\n"); err != nil {
		t.Fatal(err)
	}
	expectSuccess(t, client)
	expectEqual(t, client.Log(), "holding\npassed\n")
	service{addr: survivor.Addr}.expectStats(t, "stats-job 2", map[string]string{"tube": "emails"})
}
