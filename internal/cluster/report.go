package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"beanpole/internal/cluster/store"
)

// A Report is what a node tells others about itself.
type Report struct {
	Cluster uint64       `json:"cluster,string"` // zero while the node is joining
	ID      uint64       `json:"id,string"`
	Name    string       `json:"name"`
	Role    string       `json:"role"`
	Term    uint64       `json:"term"`
	Leader  string       `json:"leader"`
	Last    uint64       `json:"last"` // the index of the last entry in its log
	Applied uint64       `json:"applied"`
	Lag     uint64       `json:"lag"`
	Roster  store.Roster `json:"roster,omitzero"`

	// These are set only while the node is joining.
	Peers  []Peer `json:"peers,omitempty"`
	Seeded bool   `json:"seeded,omitempty"` // it holds a single server's log

	// Note is for an operator: what a joining node waits for, or what is wrong with a member.
	Note string `json:"waiting,omitempty"`

	Version      string `json:"version,omitempty"`
	Level        int    `json:"level,omitempty"`         // the highest feature level that the node can run
	ClusterLevel int    `json:"cluster_level,omitempty"` // the level that its state is at; zero while it is joining
	Capacity     int64  `json:"capacity,omitempty"`      // the bytes that its files could take

	DiskFree *int64 `json:"disk_free,omitempty"` // nil if it is not known, and from a node of 28ebc95
}

// A Probe is the result of asking a node for its report.
type Probe struct {
	Peer
	Report  *Report `json:"report,omitempty"`
	Problem string  `json:"problem,omitempty"` // why there is no report

	outdated uint64 // the node's id, if the problem is that its program is too old
}

// Probes are the cluster as one node finds it.
type Probes struct {
	From  string  `json:"from"` // the name of that node
	Nodes []Probe `json:"nodes"`
}

// Level returns the cluster's feature level, or zero if no member has answered.
// The level never falls, so the node that reports the highest is the most current.
func (ps *Probes) Level() (level int) {
	for _, p := range ps.Nodes {
		if p.Report != nil {
			level = max(level, p.Report.ClusterLevel)
		}
	}
	return level
}

// setReport adds what describes the node itself to a report, and makes it the node's.
func (n *Node) setReport(r Report) {
	r.ID, r.Name, r.Version, r.Level = n.id, n.config.Name, n.config.Version, n.config.Level
	r.Capacity, r.DiskFree = n.budget.capacity.Load(), n.diskFree.Load()
	n.report.Store(&r)
}

func (n *Node) measureFree() {
	if n.config.DiskFree == nil {
		return
	}
	if free, err := n.config.DiskFree(); err == nil {
		n.diskFree.Store(&free)
	}
}

func (n *Node) probeNodes(ctx context.Context) *Probes {
	own := n.report.Load()
	peers := append(peersOf(own.Roster), own.Peers...)
	slices.SortFunc(peers, func(a, b Peer) int { return strings.Compare(a.Name, b.Name) })
	probes := &Probes{own.Name, n.prober.probeAll(ctx, peers)}
	for i, p := range probes.Nodes {
		if r := p.Report; r != nil && r.Cluster != 0 && r.Name != p.Name {
			probes.Nodes[i] = Probe{Peer: p.Peer, Problem: fmt.Sprintf("node %q has its address", r.Name)}
		}
	}
	return probes
}

func (n *Node) note() string {
	if n.store.SnapshotDamaged() {
		return "its snapshot is damaged, and it is writing a new one"
	}
	return n.machine.Note()
}
