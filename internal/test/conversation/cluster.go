package conversation

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/tcp"
	"beanpole/internal/engine"
	"beanpole/internal/server"
	"beanpole/internal/test/crashfs"
	"beanpole/internal/test/testbed"
)

// inProcessCluster is three nodes on one fake clock, with real links and disks in
// memory. Raft keeps to the real clock. All clients are on the embedded node.
type inProcessCluster struct {
	*inProcess
	nodes []*inProcess
}

// through starts clusters whose clients are on a node with the given role.
func through(role string) func(*testing.T, *Script) service {
	return func(t *testing.T, s *Script) service {
		t.Helper()
		c := &inProcessCluster{nodes: startNodes(t, s)}
		// No client asks, since the scripts count connections and commands.
		testbed.Eventually(t, "the cluster to form", func() bool {
			c.inProcess = nil
			for _, n := range c.nodes {
				overview, err := n.server.Overview(t.Context())
				if err != nil || !overview.Node.Ready {
					return false
				}
				if overview.Node.Role == role {
					c.inProcess = n
				}
			}
			return c.inProcess != nil
		})
		return c
	}
}

func startNodes(t *testing.T, s *Script) (nodes []*inProcess) {
	t.Helper()
	var peers []cluster.Peer
	var ports []net.Listener
	for _, name := range []string{"a", "b", "c"} {
		port := loopback(t)
		peers, ports = append(peers, cluster.Peer{Name: name, Address: port.Addr().String()}), append(ports, port)
	}
	elapsed := new(atomic.Int64)
	for i, peer := range peers {
		transport := tcp.New(tcp.Config{Log: zerolog.Nop()})
		member, err := cluster.Open(cluster.Config{
			Name: peer.Name, Peers: peers, Dir: new(crashfs.Dir), Transport: transport, Log: zerolog.Nop(),
			Level: int(engine.LatestLevel),
		})
		if err != nil {
			t.Fatal(err)
		}
		n := startInProcess(t, s, loopback(t), elapsed, server.Config{Cluster: member})
		transport.Start(member, ports[i])
		t.Cleanup(transport.Close)
		runUntilCleanup(t, func(ctx context.Context) error { return member.Run(ctx, n.server.Machine()) })
		nodes = append(nodes, n)
	}
	return nodes
}

// Advance wakes every node, since it is the leader that proposes timers. They may
// not have fired when it returns, but do before any later command runs.
func (c *inProcessCluster) Advance(d time.Duration) {
	c.inProcess.Advance(d)
	for _, n := range c.nodes {
		n.Settle()
	}
}
