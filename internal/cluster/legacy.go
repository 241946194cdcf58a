package cluster

import (
	"context"
	"fmt"

	"github.com/rs/zerolog"
)

// The first release greets and sends raft's messages as today's nodes do, so only its
// report tells it apart. This file refuses to work with it. Such a node cannot be in a
// cluster above the first level.

const outdatedProblem = "it runs the first release of beanpole (10cbcff), which this program does not work with; " +
	"stop all nodes of that release before you start this program, or upgrade them to the second release (28ebc95) first"

func isOutdated(r *Report) bool { return r.Level == 0 }

// refuseOutdatedMembers keeps a node from starting beside such a member. It has not
// applied or stored an entry yet, so its directory can go back to the program that it had.
func (n *Node) refuseOutdatedMembers(ctx context.Context) error {
	own := n.report.Load()
	if own.ClusterLevel > firstLevel {
		return nil
	}
	for _, p := range n.prober.probeAll(ctx, peersOf(own.Roster)) {
		if own.Roster.Has(p.outdated) {
			return fmt.Errorf("cannot start beside node %s at %s: %s", p.Name, p.Address, p.Problem)
		}
	}
	return nil
}

// outdatedNodes are those that were found later. The running nodes exchange no messages
// with them, rather than stop, so that one forgotten host cannot end the cluster.
type outdatedNodes struct {
	log zerolog.Logger
	ids map[uint64]bool
}

func (o *outdatedNodes) note(probes []Probe) {
	for _, p := range probes {
		switch {
		case p.Report != nil:
			delete(o.ids, p.Report.ID)
		case p.outdated != 0 && !o.ids[p.outdated]:
			o.ids[p.outdated] = true
			o.log.Error().Str("node", p.Name).Str("address", p.Address).Msg("ignoring a node: " + p.Problem)
		}
	}
}

// has is given the cluster's level, since the probes that would clear a node end when that rises.
func (o *outdatedNodes) has(id uint64, clusterLevel int) bool {
	return clusterLevel == firstLevel && o.ids[id]
}
