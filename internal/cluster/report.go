package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"beanpole/internal/cluster/store"
)

// A Report is what a node tells others about itself.
type Report struct {
	Cluster uint64 // zero while the node is joining
	ID      uint64
	Name    string
	Role    string
	Term    uint64
	Leader  string
	Last    uint64 // the index of the last entry in its log
	Applied uint64
	Lag     uint64
	Roster  store.Roster

	Version      string // empty from the first release
	Level        int    // the highest feature level that the node can run
	ClusterLevel int    // the level that its state is at; zero while it is joining
	Capacity     int64  // the bytes that its files could take; zero from the first release

	// Note is for an operator: what a joining node waits for, or what is wrong with a member.
	Note string

	// These are set only while the node is joining.
	Peers  []Peer
	Seeded bool // it holds a single server's log
}

// A Probe is the result of asking a node for its report.
type Probe struct {
	Peer
	Report  *Report
	Problem string // why there is no report
}

// A Survey is the cluster as one node finds it.
type Survey struct {
	From  string // the name of that node
	Nodes []Probe
}

// Level returns the cluster's feature level, or zero if no member has answered.
// The level never falls, so the node that reports the highest is the most current.
func (s *Survey) Level() (level int) {
	for _, p := range s.Nodes {
		if p.Report != nil {
			level = max(level, p.Report.ClusterLevel)
		}
	}
	return level
}

// setReport adds what describes the node itself to a report, and makes it the node's.
func (n *Node) setReport(r Report) {
	r.ID, r.Name, r.Version, r.Level = n.id, n.config.Name, n.config.Version, n.config.Level
	r.Capacity = n.budget.capacity.Load()
	n.report.Store(&r)
}

func probe(ctx context.Context, c Caller, p Peer, timeout time.Duration) Probe {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := ask(ctx, c, p.Address, requestV1{Op: opReport})
	if err != nil && ctx.Err() != nil || err == nil && answer.Report == nil {
		err = errors.New("no answer")
	}
	if err != nil {
		return Probe{Peer: p, Problem: err.Error()}
	}
	return Probe{Peer: p, Report: answer.Report.report()}
}

func (n *Node) survey(ctx context.Context) Survey {
	own := n.report.Load()
	peers := append(peersOf(own.Roster), own.Peers...)
	slices.SortFunc(peers, func(a, b Peer) int { return strings.Compare(a.Name, b.Name) })
	survey := Survey{own.Name, n.prober.probeAll(ctx, peers)}
	for i, p := range survey.Nodes {
		if r := p.Report; r != nil && r.Cluster != 0 && r.Name != p.Name {
			survey.Nodes[i] = Probe{Peer: p.Peer, Problem: fmt.Sprintf("node %q has its address", r.Name)}
		}
	}
	return survey
}

func (n *Node) note() string {
	if n.store.SnapshotDamaged() {
		return "its snapshot is damaged, and it is writing a new one"
	}
	return n.machine.Note()
}
