package cluster

import (
	"context"

	"beanpole/internal/cluster/store"
)

// administer has the leader take the next step towards what a request asks for.
// The step depends only on the current roster, so a caller repeats the request
// until it is done.
func (n *Node) administer(ctx context.Context, r request) reply {
	own := n.report.Load()
	leader, led := own.Roster.ByName(own.Leader)
	switch {
	case own.Cluster == 0:
		return refuse("node %s is not in a cluster yet; give --peer the address of a member", own.Name)
	case !led || leader.ID != n.id && r.Forwarded:
		return reply{Pending: "the cluster has no leader, and can be changed only while a majority is up"}
	case leader.ID != n.id:
		ctx, cancel := context.WithTimeout(ctx, 2*n.config.Timing.Probe)
		defer cancel()
		r.Forwarded = true
		answer, err := ask(ctx, n.config.Transport, leader.Address, r)
		if err != nil {
			return reply{Pending: "cannot reach the leader: " + err.Error()}
		}
		return answer
	case r.Op == opRemove:
		return n.onLeader(ctx, func(l *loop) reply { return l.supervisor.remove(r.Name) })
	case r.Op == opTransfer:
		return n.onLeader(ctx, func(l *loop) reply { return l.supervisor.transfer(r.Name) })
	}

	if err := r.check(); err != nil {
		return refuse("%v", err)
	}
	s := n.prober.probe(ctx, r.Peer)
	switch {
	case s.outdated != 0:
		return refuse("cannot add node %s: %s", r.Name, s.Problem)
	case s.Report == nil:
		return refuse("node %s must be running, on an empty directory if it is new, but the leader cannot reach it at %s: %s", r.Name, r.Address, s.Problem)
	case s.Report.Name != r.Name:
		return refuse("the node at %s is called %q, not %s", r.Address, s.Report.Name, r.Name)
	case s.Report.Cluster != 0 && (s.Report.Cluster != own.Cluster || !own.Roster.Has(s.Report.ID)):
		return refuse("node %s holds the data of another cluster, or of a removed member; start it on an empty directory", r.Name)
	}
	return n.onLeader(ctx, func(l *loop) reply {
		if err := checkLevel(r.Name, s.Report.Level, l.levels.admission(l.members.withPending(), n.machine.Level())); err != nil {
			return refuse("%v", err)
		}
		return l.supervisor.add(store.Member{ID: s.Report.ID, Name: r.Name, Address: r.Address})
	})
}

func (n *Node) onLeader(ctx context.Context, step func(*loop) reply) reply {
	answer, done := make(chan reply, 1), newSignal()
	n.post(ctx, func(l *loop) {
		if l.advance(nil); l.view.leads() {
			answer <- step(l)
		} else {
			answer <- reply{Pending: "the leader has changed"}
		}
		done.raise()
	})
	n.goroutines.block(func() {
		select {
		case <-done:
		case <-ctx.Done():
		case <-n.stopped:
		}
	})
	select {
	case a := <-answer:
		return a
	default:
		return reply{Pending: "the leader is stopping"}
	}
}

// TransferLeadership passes the leadership to another node, and waits until that node leads.
// It returns at once if this node does not lead, or if no other can.
func (n *Node) TransferLeadership(ctx context.Context) {
	if n.report.Load().Role != roleLeader {
		return
	}
	for {
		alone := n.onLeader(ctx, func(l *loop) reply {
			if l.supervisor.transferToBest() {
				return reply{}
			}
			return refuse("no other node can lead")
		}).Refusal != ""
		// Its vote may be needed, so the node stays until the election is over.
		if r := n.report.Load(); alone || r.Role != roleLeader && r.Leader != "" || !n.goroutines.sleep(ctx, n.config.Timing.Tick/5) {
			return
		}
	}
}
