package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"beanpole/internal/cluster/store"
)

// form returns once the node has a snapshot, which is what makes it a member.
//
// Before that it has neither voted nor promised anything, and getting one is a
// single record, so it may die at any point. The founder needs every listed node
// to be without one: a wiped node can never start a second cluster beside the first.
func (n *Node) form(ctx context.Context) error {
	if n.ClusterID() != 0 {
		return nil
	}
	n.joining = Status{ID: n.id, Name: n.config.Name, Role: roleJoining, CutOff: true}
	n.machine.Observe(n.joining)
	timing := n.config.Timing
	for pause := timing.Discovery; ; pause = min(pause+timing.Discovery/10, timing.Retry) {
		snapshot, waiting, err := n.discover(ctx)
		if err != nil {
			return err
		}
		if snapshot != nil {
			return n.enter(snapshot)
		}
		if report := *n.report.Load(); waiting != report.Waiting && ctx.Err() == nil {
			report.Waiting = waiting
			n.report.Store(&report)
			n.config.Log.Info().Msg("joining: " + waiting)
		}
		if !sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

func (n *Node) enter(s *store.Snapshot) error {
	meta := s.Meta
	if err := n.store.Install(s); err != nil {
		return err
	}
	n.cluster.Store(meta.Cluster)
	n.report.Store(&Report{Cluster: meta.Cluster, ID: n.id, Name: n.config.Name, Role: roleFollower, Roster: meta.Roster})
	n.config.Log.Info().Uint64("cluster", meta.Cluster).Int("members", len(meta.Roster.Members)).Msg("became a member")
	return nil
}

// discover asks the listed nodes once. It returns a snapshot, or what it waits for.
func (n *Node) discover(ctx context.Context) (_ *store.Snapshot, waiting string, _ error) {
	all := n.probeAll(ctx, n.config.Peers)
	members := slices.DeleteFunc(slices.Clone(all), func(s Sighting) bool { return s.Report == nil || s.Report.Cluster == 0 })
	if len(members) > 0 {
		return n.join(ctx, members)
	}

	var seeded []string
	roster := store.Roster{Version: 1}
	for _, s := range all {
		switch r := s.Report; {
		case r == nil:
			waiting = fmt.Sprintf("waiting for node %s at %s: %s", s.Name, s.Address, s.Problem)
		case r.Name != s.Name:
			return nil, fmt.Sprintf("the node at %s calls itself %q, but --peers calls it %s", s.Address, r.Name, s.Name), nil
		case !slices.Equal(r.Peers, n.config.Peers):
			return nil, fmt.Sprintf("node %s was given other --peers: %q", s.Name, r.Peers), nil
		default:
			roster.Members = append(roster.Members, store.Member{ID: r.ID, Name: s.Name, Address: s.Address})
			if r.Seeded {
				seeded = append(seeded, s.Name)
			}
		}
	}
	founder := all[0].Name
	if len(seeded) > 0 {
		founder = seeded[0]
	}
	switch {
	case len(seeded) > 1:
		err := fmt.Errorf("nodes %s each hold a single node's log, and only one can seed a cluster; "+
			"start the others on empty directories", strings.Join(seeded, " and "))
		if n.config.Seed != nil {
			sleep(ctx, 2*n.config.Timing.Retry) // so that the others see it too, and none goes ahead alone
			return nil, "", err
		}
		return nil, err.Error(), nil
	case waiting != "":
		return nil, waiting, nil
	case founder != n.config.Name:
		return nil, "waiting for node " + founder + " to found the cluster", nil
	case !soundRoster(roster):
		return nil, "", errors.New("two nodes have the same id, so one's directory is a copy of the other's; empty it")
	}
	snapshot, err := n.found(ctx, roster)
	return snapshot, "", err
}

func (n *Node) found(ctx context.Context, roster store.Roster) (snapshot *store.Snapshot, err error) {
	state := func(w io.Writer) error { return n.config.Seed(ctx, w) }
	if n.config.Seed == nil {
		state, err = n.machine.Snapshot()
	}
	if err == nil {
		snapshot, err = n.store.Write(store.Meta{Cluster: randomID(), Index: 1, Term: 1, Roster: roster}, state)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot found the cluster: %w", err)
	}
	return snapshot, nil
}

// join fetches a snapshot from a node whose cluster counts this one in.
func (n *Node) join(ctx context.Context, members []Sighting) (_ *store.Snapshot, waiting string, _ error) {
	if n.config.Seed != nil {
		return nil, "", fmt.Errorf("the directory holds a single node's log, but node %s is in a cluster already, which cannot be seeded; "+
			"start this node on an empty directory, and bring the jobs over with beanpole dump and beanpole load", members[0].Name)
	}
	self := n.config.Peers[slices.IndexFunc(n.config.Peers, func(p Peer) bool { return p.Name == n.config.Name })]
	waiting = fmt.Sprintf("the cluster exists already; to admit this node, run: beanpole cluster add %s --peer %s%s",
		self, members[0].Address, n.config.AdminFlags)
	for _, s := range members {
		if !s.Report.Roster.Has(n.id) {
			continue
		}
		snapshot, err := n.download(ctx, s.Address, s.Report.Cluster)
		switch {
		case err == nil || errors.Is(err, store.ErrDisk):
			return snapshot, "", err
		case errors.Is(err, errNotInSnapshot):
			waiting = "admitted, and waiting for a snapshot"
		default:
			waiting = fmt.Sprintf("cannot fetch a snapshot from node %s: %v", s.Name, err)
		}
	}
	return nil, waiting, nil
}
