package cluster

import (
	"context"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// administer has the leader take the next step towards what a request asks for.
// The step depends only on the current roster, so a caller repeats the request
// until it is done.
func (n *Node) administer(ctx context.Context, r requestV1) replyV1 {
	own := n.report.Load()
	leader, led := own.Roster.ByName(own.Leader)
	switch {
	case own.Cluster == 0:
		return refuse("node %s is not in a cluster yet; give --peer the address of a member", own.Name)
	case !led || leader.ID != n.id && r.Forwarded:
		return replyV1{Pending: "the cluster has no leader, and can be changed only while a majority is up"}
	case leader.ID != n.id:
		ctx, cancel := context.WithTimeout(ctx, 2*n.config.Timing.Probe)
		defer cancel()
		r.Forwarded = true
		answer, err := ask(ctx, n.config.Transport, leader.Address, r)
		if err != nil {
			return replyV1{Pending: "cannot reach the leader: " + err.Error()}
		}
		return answer
	case r.Op == opRemove:
		return n.onLeader(ctx, func(l *loop) replyV1 { return l.remove(r.Name) })
	case r.Op == opTransfer:
		return n.onLeader(ctx, func(l *loop) replyV1 { return l.transfer(r.Name) })
	}

	if err := Peer(r.peerV1).check(); err != nil {
		return refuse("%v", err)
	}
	s := n.probe(ctx, Peer(r.peerV1))
	switch {
	case s.Report == nil:
		return refuse("node %s must be running, on an empty directory if it is new, but the leader cannot reach it at %s: %s", r.Name, r.Address, s.Problem)
	case s.Report.Name != r.Name:
		return refuse("the node at %s is called %q, not %s", r.Address, s.Report.Name, r.Name)
	case s.Report.Cluster != 0 && (s.Report.Cluster != own.Cluster || !own.Roster.Has(s.Report.ID)):
		return refuse("node %s holds the data of another cluster, or of a removed member; start it on an empty directory", r.Name)
	}
	return n.onLeader(ctx, func(l *loop) replyV1 {
		return l.add(store.Member{ID: s.Report.ID, Name: r.Name, Address: r.Address}, s.Report.Level)
	})
}

func (n *Node) onLeader(ctx context.Context, step func(*loop) replyV1) replyV1 {
	answer, done := make(chan replyV1, 1), newSignal()
	n.post(ctx, func(l *loop) {
		if l.advance(); l.leads() {
			answer <- step(l)
		} else {
			answer <- replyV1{Pending: "the leader has changed"}
		}
		done.raise()
	})
	n.block(func() {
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
		return replyV1{Pending: "the leader is stopping"}
	}
}

var uncommitted = replyV1{Pending: "a majority has yet to accept the change, and may still do so"}

func (l *loop) add(m store.Member, level int) replyV1 {
	if err := checkLevel(m.Name, level, l.admissionLevel()); err != nil {
		return refuse("%v", err)
	}
	old, replaces := l.roster.ByName(m.Name)
	other, taken := l.roster.Find(func(o store.Member) bool { return o.Name != m.Name && (o.Address == m.Address || o.ID == m.ID) })
	switch {
	case taken:
		return refuse("%s is the address of node %s; remove that first", m.Address, other.Name)
	case old.ID == m.ID && old.Address == m.Address:
		return replyV1{}
	case old.ID == m.ID:
		old.Address = m.Address
		l.change(pb.ConfChangeUpdateNode, m.ID, l.roster.With(old))
	case replaces && old.Address != m.Address && l.live(old.ID):
		return refuse("node %s is running at %s; stop or remove it first", m.Name, old.Address)
	case replaces:
		return l.remove(m.Name)
	case len(l.roster.Members) == maxMembers:
		return refuse("a cluster has at most %d nodes", maxMembers)
	default:
		m.Learner = true
		l.change(pb.ConfChangeAddLearnerNode, m.ID, l.roster.With(m))
	}
	return uncommitted
}

func (l *loop) remove(name string) replyV1 {
	m, ok := l.roster.ByName(name)
	if !ok {
		return replyV1{}
	}
	next := l.roster.Without(m.ID)
	voters, live := 0, 0
	for _, other := range next.Members {
		if !other.Learner {
			if voters++; l.live(other.ID) {
				live++
			}
		}
	}
	switch {
	case voters == 0:
		return refuse("node %s is the last that has a vote", name)
	case live <= voters/2:
		return l.deferIfNewLeader(refuse("without node %s, only %d of %d voters would be up, which is no majority", name, live, voters))
	case m.ID == l.id:
		l.handOver()
		return replyV1{Pending: "node " + name + " has yet to hand over its leadership"}
	}
	l.change(pb.ConfChangeRemoveNode, m.ID, next)
	return uncommitted
}

// transfer makes the named node the leader.
func (l *loop) transfer(name string) replyV1 {
	switch m, ok := l.roster.ByName(name); {
	case !ok:
		return refuse("the cluster has no node %q", name)
	case m.ID == l.id:
		return replyV1{}
	case m.Learner:
		return refuse("node %s is still catching up", name)
	case !l.live(m.ID):
		return l.deferIfNewLeader(refuse("node %s is not answering", name))
	default:
		l.raft.TransferLeader(m.ID)
		return replyV1{Pending: "node " + name + " has yet to take over"}
	}
}

// deferIfNewLeader turns a refusal that is based on a node's silence into a pending
// reply, while the leader has not led for long enough to have heard from all nodes.
func (l *loop) deferIfNewLeader(r replyV1) replyV1 {
	if time.Since(l.leadingSince) < l.config.Timing.Live {
		return replyV1{Pending: r.Refusal}
	}
	return r
}

// HandOver passes the leadership to another node, and waits until that node leads.
// It returns at once if this node does not lead, or if no other can.
func (n *Node) HandOver(ctx context.Context) {
	if n.report.Load().Role != roleLeader {
		return
	}
	for {
		alone := n.onLeader(ctx, func(l *loop) replyV1 {
			if l.handOver() {
				return replyV1{}
			}
			return refuse("no other node can lead")
		}).Refusal != ""
		// Its vote may be needed, so the node stays until the election is over.
		if r := n.report.Load(); alone || r.Role != roleLeader && r.Leader != "" || !n.sleep(ctx, n.config.Timing.Tick/5) {
			return
		}
	}
}
