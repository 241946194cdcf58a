//go:build linux

package packaging

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// A balancer is HAProxy with the shipped config, in front of a cluster.
type balancer struct {
	*testbed.Process
	*testbed.Cluster
	t    *testing.T
	addr string
}

func startBalancer(t *testing.T, flags ...string) balancer {
	t.Helper()
	b := balancer{Cluster: testbed.NewCluster(t, 3, flags...), t: t}
	b.Process, b.addr = b.StartBehindHAProxy("haproxy.cfg")
	return b
}

// dial returns a client, and the name of the node that it was given.
func (b balancer) dial() (*testbed.Client, string) {
	b.t.Helper()
	client := testbed.Dial(b.t, b.addr)
	return client, client.Stats("stats")["cluster-node"]
}

func (b balancer) clientOf(n *testbed.Node) (client *testbed.Client) {
	b.t.Helper()
	testbed.Eventually(b.t, "a client to be sent to node "+n.Name, func() bool {
		var name string
		client, name = b.dial()
		return name == n.Name
	})
	return client
}

func TestHAProxyMovesOnlyALostNodesClients(t *testing.T) {
	t.Parallel()
	for name, loss := range map[string]struct{ cause, undo func(*testbed.Node) }{
		"SIGKILL": {(*testbed.Node).Kill, func(n *testbed.Node) { n.Restart() }},
		// Only HAProxy can close the clients of a frozen node.
		"SIGSTOP": {func(n *testbed.Node) { n.Signal(syscall.SIGSTOP) }, func(n *testbed.Node) { n.Signal(syscall.SIGCONT) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := startBalancer(t)
			lost := b.Nodes[0].Leader()
			doomed, heir := b.clientOf(lost), b.clientOf(lost.Others()[0])
			doomed.Put(0, 0, 3600, "held")
			doomed.Expect("reserve", "RESERVED 1 4")
			heir.Send("reserve\r\n")

			loss.cause(lost)
			b.AwaitLog("beanpole/" + lost.Name + " is DOWN")
			if doomed.Answers("touch 1") {
				t.Fatal("a lost node answered")
			}
			if line, _ := heir.Reply(); line != "RESERVED 1 4" {
				t.Fatalf("the waiting worker got %q", line)
			}
			for range 2 * len(b.Nodes) {
				if _, name := b.dial(); name == lost.Name {
					t.Fatal("a client was sent to the lost node")
				}
			}

			loss.undo(lost)
			b.AwaitLog("beanpole/" + lost.Name + " is UP")
			// A thawed node passes a check before it learns that it was given up,
			// and then closes the clients that it has.
			lost.AwaitService()
			b.clientOf(lost).Expect("peek 1", "FOUND 1 4")
			heir.Expect("delete 1", "DELETED")
		})
	}
}

func TestHAProxyPassesOnAHangUp(t *testing.T) {
	t.Parallel()
	b := startBalancer(t)
	leaver, heir := b.clientOf(b.Nodes[0]), b.clientOf(b.Nodes[1])
	leaver.Put(0, 0, 3600, "held")
	leaver.Expect("reserve", "RESERVED 1 4")
	leaver.Send("reserve\r\n")
	if err := leaver.Close(); err != nil {
		t.Fatal(err)
	}
	heir.Expect("reserve", "RESERVED 1 4")
}

// Its HTTP port is up, so this takes a check that reads the answer.
func TestHAProxyLeavesAStoppingOrDrainingNodeItsClients(t *testing.T) {
	t.Parallel()
	b := startBalancer(t, "--shutdown-grace", "1h")
	draining, stopping, other := b.Nodes[0], b.Nodes[1], b.Nodes[2]
	stopping.AwaitLog("feature level has risen")
	workers := []*testbed.Client{b.clientOf(draining), b.clientOf(stopping)}
	for i, worker := range workers {
		worker.Expect("reserve-job "+worker.Put(0, 0, 3600, "held"), fmt.Sprintf("RESERVED %d 4", i+1))
	}
	workers[0].Expect("drain on", "DRAINING")
	stopping.Signal(syscall.SIGTERM)
	b.AwaitLog("beanpole/a is stopping")
	b.AwaitLog("beanpole/b is stopping")

	// A failing node would be down after three checks.
	for end := time.Now().Add(3500 * time.Millisecond); time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		if _, name := b.dial(); name != other.Name {
			t.Fatalf("a new client was sent to node %s", name)
		}
	}
	workers[0].Expect("delete 1", "DELETED")
	workers[1].Expect("delete 2", "DELETED")
	if code := stopping.Wait(); code != 0 {
		t.Errorf("the node exited with %d", code)
	}
	workers[0].Expect("drain off", "ACCEPTING")
	b.clientOf(draining)
}
