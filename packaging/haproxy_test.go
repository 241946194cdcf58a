//go:build linux

package packaging

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/testbed"
)

// A balancer is HAProxy with the shipped config, in front of a cluster.
type balancer struct {
	*testbed.Process
	*testbed.Cluster
	t    *testing.T
	addr string
}

func startBalancer(t *testing.T) balancer {
	t.Helper()
	haproxy := testbed.Program(t, "haproxy")
	shipped, err := os.ReadFile("haproxy.cfg")
	if err != nil {
		t.Fatal(err)
	}
	b := balancer{Cluster: testbed.NewCluster(t, 3), t: t, addr: "127.0.0.1:" + testbed.FreePort(t)}
	config := string(shipped)
	replace := func(pattern, with string) {
		line := regexp.MustCompile(pattern)
		if !line.MatchString(config) {
			t.Fatalf("the config has no %s", pattern)
		}
		config = line.ReplaceAllString(config, with)
	}
	replace(`bind \S+`, "bind "+b.addr)
	for _, n := range b.Nodes {
		port := testbed.FreePort(t)
		n.Start("--http", "127.0.0.1:"+port)
		replace(`server `+n.Name+` \S+ check port \d+`, "server "+n.Name+" "+n.Addr+" check port "+port)
	}
	if strings.Count(config, " check port ") != len(b.Nodes) {
		t.Fatal("the config has a server that is not the test's own")
	}
	b.Start()

	b.Process = testbed.Spawn(t, exec.Command(haproxy, "-db", "-f", testbed.File(t, "haproxy.cfg", config)))
	testbed.Eventually(t, "HAProxy to listen", func() bool {
		conn, err := net.Dial("tcp", b.addr)
		return err == nil && conn.Close() == nil
	})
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
func TestHAProxyTakesOutADrainingNode(t *testing.T) {
	t.Parallel()
	b := startBalancer(t)
	client := b.clientOf(b.Nodes[0])
	client.Expect("drain on", "DRAINING")
	b.AwaitLog("beanpole/a is DOWN")
	if client.Answers("list-tube-used") {
		t.Fatal("the draining node keeps its client")
	}
}
