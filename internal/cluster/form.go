package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/cluster/store"
)

// form returns once the node has a snapshot, which is what makes it a member.
//
// Until then the node has not voted or promised anything, and it installs the
// snapshot with a single record, so a crash at any point is safe. A cluster is
// founded only if no listed node has a snapshot, so a wiped node can never found a
// second cluster beside the first.
func (n *Node) form(ctx context.Context) error {
	n.lendBodies(ctx)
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
			return n.becomeMember(snapshot)
		}
		if report := *n.report.Load(); waiting != report.Note && ctx.Err() == nil {
			report.Note = waiting
			n.report.Store(&report)
			n.config.Log.Info().Msg("joining: " + waiting)
		}
		if !n.goroutines.sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

func (n *Node) becomeMember(s *store.Snapshot) error {
	meta := s.Meta
	if err := n.store.Install(s); err != nil {
		return err
	}
	n.cluster.Store(meta.Cluster)
	n.setReport(Report{Cluster: meta.Cluster, ClusterLevel: meta.Level, Role: roleFollower, Roster: meta.Roster})
	n.config.Log.Info().Uint64("cluster", meta.Cluster).Int("members", len(meta.Roster.Members)).Msg("became a member")
	return nil
}

// discover asks the listed nodes once. It returns a snapshot, or what it waits for.
func (n *Node) discover(ctx context.Context) (_ *store.Snapshot, waiting string, _ error) {
	all := n.prober.probeAll(ctx, n.config.Peers)
	members := slices.DeleteFunc(slices.Clone(all), func(s Probe) bool { return s.Report == nil || s.Report.Cluster == 0 })
	if len(members) > 0 {
		return n.join(ctx, members)
	}

	var seeded []string
	roster, level := store.Roster{Version: 1}, n.machine.Level()
	for _, s := range all {
		switch r := s.Report; {
		case r == nil:
			waiting = fmt.Sprintf("waiting for node %s at %s: %s", s.Name, s.Address, s.Problem)
		case r.Name != s.Name:
			return nil, fmt.Sprintf("the node at %s calls itself %q, but --peers calls it %s", s.Address, r.Name, s.Name), nil
		case !slices.Equal(r.Peers, n.config.Peers):
			return nil, fmt.Sprintf("node %s was given other --peers: %q", s.Name, r.Peers), nil
		case r.Level < level:
			return nil, checkLevel(s.Name, r.Level, level).Error(), nil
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
			n.goroutines.sleep(ctx, 2*n.config.Timing.Retry) // so that the others see it too, and none goes ahead alone
			return nil, "", err
		}
		return nil, err.Error(), nil
	case waiting != "":
		return nil, waiting, nil
	case founder != n.config.Name:
		return nil, "waiting for node " + founder + " to found the cluster", nil
	case !validRoster(roster):
		return nil, "", errors.New("two nodes have the same id, so one's directory is a copy of the other's; empty it")
	}
	snapshot, err := n.found(ctx, roster, !slices.ContainsFunc(all, func(s Probe) bool { return s.Report.Level < store.BodyFilesLevel }))
	return snapshot, "", err
}

// found writes the first snapshot. A seed may be larger than memory, so its bodies go to files
// if all the nodes can have them there.
func (n *Node) found(ctx context.Context, roster store.Roster, mayUseFiles bool) (snapshot *store.Snapshot, err error) {
	level, files := n.machine.Level(), (*bodyfiles.Set)(nil)
	state := func(w io.Writer) error { return n.config.Seed(ctx, w, files) }
	if n.config.Seed == nil {
		state, err = n.machine.Snapshot()
	} else if mayUseFiles && n.bodyKeeper() != nil {
		level, files = store.BodyFilesLevel, n.store.Bodies
	}
	if err == nil {
		snapshot, err = n.store.Write(store.Meta{Cluster: randomID(), Index: 1, Term: 1, Roster: roster, Level: level}, state)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot found the cluster: %w", err)
	}
	return snapshot, nil
}

// join fetches a snapshot from a node whose roster lists this one.
func (n *Node) join(ctx context.Context, members []Probe) (_ *store.Snapshot, waiting string, _ error) {
	if n.config.Seed != nil {
		return nil, "", fmt.Errorf("the directory holds a single node's log, but node %s is in a cluster already, which cannot be seeded; "+
			"start this node on an empty directory, and bring the jobs over with beanpole dump and beanpole load", members[0].Name)
	}
	for _, s := range members {
		if err := checkLevel(n.config.Name, n.config.Level, s.Report.ClusterLevel); err != nil {
			return nil, "", err
		}
	}
	self := n.config.Peers[slices.IndexFunc(n.config.Peers, func(p Peer) bool { return p.Name == n.config.Name })]
	waiting = fmt.Sprintf("the cluster exists already; to admit this node, run: beanpole cluster add %s --peer %s%s",
		self, members[0].Address, n.config.AdminFlags)
	for _, s := range members {
		if !s.Report.Roster.Has(n.id) {
			continue
		}
		snapshot, err := n.downloader().download(ctx, s.Address, s.Report.Cluster)
		switch {
		case err == nil || errors.Is(err, store.ErrDisk) || errors.Is(err, errUpgrade):
			return snapshot, "", err
		case errors.Is(err, errNotInSnapshot):
			waiting = "admitted, and waiting for a snapshot"
		default:
			waiting = fmt.Sprintf("cannot fetch a snapshot from node %s: %v", s.Name, err)
		}
	}
	return nil, waiting, nil
}
