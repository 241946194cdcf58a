package testbed

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A Cluster is a set of nodes on loopback, named a, b, c and so on.
type Cluster struct {
	Nodes []*Node
	// Flags go to every node that is started, and LinkFlags to every command too.
	Flags, LinkFlags []string
	// DefaultGrace leaves the nodes their grace. Otherwise they have none, unless Flags give one.
	DefaultGrace bool

	t       testing.TB
	network *network // nil unless it is Relayed
	// hasPast tells that it has served, or that some node came with data or with another program.
	hasPast bool
}

// A Node is one of a Cluster. It has no Server until it is started.
type Node struct {
	*Server
	Name string
	Dir  string
	Peer string // its address in --peers

	cluster *Cluster
	listen  string
}

// NewCluster returns a cluster whose nodes have yet to be started.
func NewCluster(t testing.TB, size int, flags ...string) *Cluster {
	t.Helper()
	c := &Cluster{Flags: flags, t: t}
	for range size {
		c.NewNode()
	}
	return c
}

// StartCluster returns a cluster whose nodes all serve.
func StartCluster(t testing.TB, size int, flags ...string) *Cluster {
	t.Helper()
	return NewCluster(t, size, flags...).Start()
}

// NewNode adds a node to the --peers of those that are started from now on.
func (c *Cluster) NewNode() *Node {
	c.t.Helper()
	address := "127.0.0.1:" + FreePort(c.t)
	n := &Node{Name: string(rune('a' + len(c.Nodes))), Dir: c.t.TempDir(), Peer: address, cluster: c, listen: address}
	c.Nodes = append(c.Nodes, n)
	if c.network != nil {
		c.network.relay(n)
	}
	return n
}

// Start starts the nodes that never ran, and waits until all serve. A new cluster
// that is slow to learn its members' levels serves at the first, so Start waits for the rise too.
func (c *Cluster) Start() *Cluster {
	c.t.Helper()
	for _, n := range c.Nodes {
		if n.Server == nil {
			n.Start()
		}
	}
	for _, n := range c.Nodes {
		if n.AwaitService(); !c.hasPast {
			n.AwaitLog("feature level has risen")
		}
	}
	c.hasPast = true
	return c
}

// Args returns the flags that make a server this node.
func (n *Node) Args() []string {
	var peers []string
	for _, other := range n.cluster.Nodes {
		peers = append(peers, other.Name+"="+other.Peer)
	}
	own := []string{"-b", n.Dir, "--node", n.Name, "--peers", strings.Join(peers, ","), "--peer-listen", n.listen}
	return slices.Concat(own, n.cluster.LinkFlags, n.cluster.Flags)
}

// Start starts a node for the first time, and does not wait for it to join.
func (n *Node) Start(flags ...string) {
	n.cluster.t.Helper()
	n.StartAs(Binary(n.cluster.t), flags...)
}

// StartAs is Start for any build of beanpole, such as the Released one.
func (n *Node) StartAs(program string, flags ...string) {
	n.cluster.t.Helper()
	if files, _ := os.ReadDir(n.Dir); len(files) > 0 || program != Binary(n.cluster.t) { // a missing one is new too
		n.cluster.hasPast = true
	}
	var env []string
	if !n.cluster.DefaultGrace {
		env = []string{"BEANPOLE_SHUTDOWN_GRACE=0"} // the first release would refuse the flag
	}
	n.Server = startWith(n.cluster.t, env, program, append(n.Args(), flags...))
}

// Serves reports whether the node answers a command, which takes a majority.
// Like any client, the one that asks is counted in the statistics.
func (n *Node) Serves() bool {
	n.t.Helper()
	client := n.Dial()
	defer func() { _ = client.Close() }()
	return client.Answers("peek 0")
}

// AwaitService waits until the node Serves.
func (n *Node) AwaitService() {
	n.t.Helper()
	Eventually(n.t, "node "+n.Name+" to serve", n.Serves)
}

// Admin runs "beanpole cluster" through the node, with the node's own program.
func (n *Node) Admin(args ...string) (stdout, stderr string, exitCode int) {
	n.t.Helper()
	var out bytes.Buffer
	cmd := exec.Command(n.program, slices.Concat([]string{"cluster", "--peer", n.listen}, args, n.cluster.LinkFlags)...)
	cmd.Stdout = &out
	p := Spawn(quiet{n.t}, cmd)
	exitCode = p.Wait()
	return out.String(), p.Log(), exitCode
}

// quiet keeps a process's output out of a failed test's log.
type quiet struct{ testing.TB }

func (quiet) Logf(string, ...any) {}

// A NodeStatus is a row of "beanpole cluster status".
type NodeStatus struct {
	Name, Address, Role, Leader, Note string
	Term, Last, Applied, Lag          uint64
}

// Status returns the cluster as the node finds it, by name.
func (n *Node) Status() map[string]NodeStatus {
	n.t.Helper()
	var rows []NodeStatus
	stdout, stderr, _ := n.Admin("status", "--json")
	if err := json.Unmarshal([]byte(stdout), &rows); err != nil {
		n.t.Fatalf("status failed: %v: %s", err, stderr)
	}
	status := map[string]NodeStatus{}
	for _, row := range rows {
		status[row.Name] = row
	}
	return status
}

// Leader waits until the node follows a leader that says so too, or leads.
func (n *Node) Leader() (leader *Node) {
	n.t.Helper()
	Eventually(n.t, "node "+n.Name+" to have a leader", func() bool {
		status := n.Status()
		for _, leader = range n.cluster.Nodes {
			if leader.Name == status[n.Name].Leader && status[leader.Name].Role == "leader" {
				return true
			}
		}
		return false
	})
	return leader
}

// Others returns the cluster's nodes but this one.
func (n *Node) Others() []*Node {
	return slices.DeleteFunc(slices.Clone(n.cluster.Nodes), func(other *Node) bool { return other == n })
}
