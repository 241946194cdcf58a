package cluster

import (
	"encoding/json"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"beanpole/internal/cluster/store"
)

// A supervisor makes a leader's decisions on who is a member, who votes and who leads next.
type supervisor struct {
	raft    *raft.RawNode
	view    *view
	members *members

	promoteAt uint64 // the index that a learner must reach
}

var uncommitted = reply{Pending: "a majority has yet to accept the change, and may still do so"}

func (s *supervisor) add(m store.Member) reply {
	old, replaces := s.members.roster.ByName(m.Name)
	other, taken := s.members.roster.Find(func(o store.Member) bool { return o.Name != m.Name && (o.Address == m.Address || o.ID == m.ID) })
	switch {
	case taken:
		return refuse("%s is the address of node %s; remove that first", m.Address, other.Name)
	case old.ID == m.ID && old.Address == m.Address:
		return reply{}
	case old.ID == m.ID:
		old.Address = m.Address
		s.change(pb.ConfChangeUpdateNode, m.ID, s.members.roster.With(old))
	case replaces && old.Address != m.Address && s.members.live(old.ID):
		return refuse("node %s is running at %s; stop or remove it first", m.Name, old.Address)
	case replaces:
		return s.remove(m.Name)
	case len(s.members.roster.Members) == maxMembers:
		return refuse("a cluster has at most %d nodes", maxMembers)
	default:
		m.Learner = true
		s.change(pb.ConfChangeAddLearnerNode, m.ID, s.members.roster.With(m))
	}
	return uncommitted
}

func (s *supervisor) remove(name string) reply {
	m, ok := s.members.roster.ByName(name)
	if !ok {
		return reply{}
	}
	next := s.members.roster.Without(m.ID)
	voters, live := 0, 0
	for _, other := range next.Members {
		if !other.Learner {
			if voters++; s.members.live(other.ID) {
				live++
			}
		}
	}
	switch {
	case voters == 0:
		return refuse("node %s is the last that has a vote", name)
	case live <= voters/2:
		return s.deferIfNewLeader(refuse("without node %s, only %d of %d voters would be up, which is no majority", name, live, voters))
	case m.ID == s.members.self:
		s.transferToBest()
		return reply{Pending: "node " + name + " has yet to transfer its leadership"}
	}
	s.change(pb.ConfChangeRemoveNode, m.ID, next)
	return uncommitted
}

// transfer makes the named node the leader.
func (s *supervisor) transfer(name string) reply {
	switch m, ok := s.members.roster.ByName(name); {
	case !ok:
		return refuse("the cluster has no node %q", name)
	case m.ID == s.members.self:
		return reply{}
	case m.Learner:
		return refuse("node %s is still catching up", name)
	case !s.members.live(m.ID):
		return s.deferIfNewLeader(refuse("node %s is not answering", name))
	default:
		s.raft.TransferLeader(m.ID)
		return reply{Pending: "node " + name + " has yet to take over"}
	}
}

// deferIfNewLeader turns a refusal that is based on a node's silence into a pending
// reply, while the leader may not have heard from all nodes yet.
func (s *supervisor) deferIfNewLeader(r reply) reply {
	if s.view.newLeader() {
		return reply{Pending: r.Refusal}
	}
	return r
}

// promote gives a vote to a learner that has every entry that was committed at the
// time of the previous call.
func (s *supervisor) promote() {
	m, found := s.members.roster.Find(func(m store.Member) bool {
		return m.Learner && s.promoteAt > 0 && s.members.live(m.ID) && s.matched()[m.ID] >= s.promoteAt
	})
	if s.promoteAt = s.view.commit; found {
		m.Learner = false
		s.change(pb.ConfChangeAddNode, m.ID, s.members.roster.With(m))
	}
}

// transferToBest asks the live voter with the longest log to lead, and reports whether
// there is one.
func (s *supervisor) transferToBest() bool {
	var best uint64
	matched := s.matched()
	for _, m := range s.members.roster.Members {
		if m.ID != s.members.self && !m.Learner && s.members.live(m.ID) && (best == raft.None || matched[m.ID] > matched[best] ||
			matched[m.ID] == matched[best] && s.members.heard(m.ID).After(s.members.heard(best))) {
			best = m.ID
		}
	}
	if best != raft.None && s.raft.BasicStatus().LeadTransferee == raft.None {
		s.raft.TransferLeader(best)
	}
	return best != raft.None
}

// change proposes a roster that differs from the present one in a single member.
// Raft drops it if another is under way.
func (s *supervisor) change(kind pb.ConfChangeType, id uint64, next store.Roster) {
	text, _ := json.Marshal(next) // strings and numbers cannot fail
	_ = s.raft.ProposeConfChange(&pb.ConfChange{Type: kind.Enum(), NodeId: new(id), Context: text})
}

// matched returns how far each member's log is known to be the leader's.
func (s *supervisor) matched() map[uint64]uint64 {
	indexes := map[uint64]uint64{}
	s.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) { indexes[id] = p.Match })
	return indexes
}
