package cluster

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
	"google.golang.org/protobuf/proto"

	"beanpole/internal/cluster/store"
)

// change proposes a roster that differs from the present one in a single member.
// Raft drops it if another is under way.
func (l *loop) change(kind pb.ConfChangeType, id uint64, next store.Roster) {
	text, _ := json.Marshal(toRosterV1(next)) // strings and numbers cannot fail
	_ = l.raft.ProposeConfChange(&pb.ConfChange{Type: kind.Enum(), NodeId: new(id), Context: text})
}

var errChange = errors.New("a change of membership makes no sense")

func decodeChange(e *pb.Entry) (change *pb.ConfChange, next store.Roster, err error) {
	change = new(pb.ConfChange)
	var sent rosterV1
	if e.GetType() != pb.EntryConfChange || len(e.Data) > 2*MaxRequest || proto.Unmarshal(e.Data, change) != nil ||
		store.UnmarshalStrict(change.Context, &sent) != nil {
		return nil, next, errChange
	}
	if next = sent.roster(); !validRoster(next) || !matchesChange(change, next) {
		return nil, next, errChange
	}
	return change, next, nil
}

// matchesChange reports whether a roster shows the change, so that raft's own
// list of members always agrees with the roster.
func matchesChange(change *pb.ConfChange, next store.Roster) bool {
	m, stays := next.ByID(change.GetNodeId())
	switch change.GetType() {
	case pb.ConfChangeRemoveNode:
		return !stays
	case pb.ConfChangeUpdateNode:
		return stays
	case pb.ConfChangeAddNode, pb.ConfChangeAddLearnerNode:
		return stays && m.Learner == (change.GetType() == pb.ConfChangeAddLearnerNode)
	}
	return false
}

func validRoster(r store.Roster) bool {
	voters, seen := 0, map[uint64]bool{raft.None: true}
	for _, m := range r.Members {
		if seen[m.ID] || raft.IsLocalMsgTarget(m.ID) || (Peer{m.Name, m.Address}).check() != nil {
			return false
		}
		if seen[m.ID] = true; !m.Learner {
			voters++
		}
	}
	return voters > 0 && len(r.Members) <= maxMembers
}

func (l *loop) applyChange(e *pb.Entry) {
	change, next, err := decodeChange(e)
	if err != nil {
		l.stop(err)
		return
	}
	if e.GetIndex() >= l.pendingIndex {
		l.clearPendingChange()
	}
	if next.Version != l.roster.Version+1 {
		return // it was based on a roster that has changed since
	}
	if id := change.GetNodeId(); !slices.Equal(next.Without(id).Members, l.roster.Without(id).Members) {
		l.stop(errChange)
		return
	}
	m, stays := next.ByID(change.GetNodeId())
	if !stays {
		m, _ = l.roster.ByID(change.GetNodeId())
	}
	l.config.Log.Info().Str("node", m.Name).Str("address", m.Address).Bool("member", stays).Bool("votes", stays && !m.Learner).
		Msg("the membership has changed")
	l.raft.ApplyConfChange(change)
	l.setRoster(next)
	// The commit index is written now. Otherwise the node could restart with the old
	// roster, of which no majority may be left to tell it about the new one.
	l.writes.add(write{commit: true})
	if !next.Has(l.id) {
		l.stop(ErrRemoved)
	}
}

func (l *loop) setRoster(r store.Roster) {
	l.roster = r
	maps.DeleteFunc(l.contacts, func(id uint64, _ *contact) bool { return !r.Has(id) })
	for _, m := range r.Members {
		if l.contacts[m.ID] == nil {
			l.contacts[m.ID] = new(contact)
		}
		l.contacts[m.ID].address = m.Address
	}
}

// matched returns how far each member's log is known to be the leader's.
func (l *loop) matched() map[uint64]uint64 {
	indexes := map[uint64]uint64{}
	l.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) { indexes[id] = p.Match })
	return indexes
}

// promote gives a vote to a learner that has every entry that was committed at the
// time of the previous call.
func (l *loop) promote() {
	m, found := l.roster.Find(func(m store.Member) bool {
		return m.Learner && l.promoteAt > 0 && l.live(m.ID) && l.matched()[m.ID] >= l.promoteAt
	})
	if l.promoteAt = l.commit; found {
		m.Learner = false
		l.change(pb.ConfChangeAddNode, m.ID, l.roster.With(m))
	}
}

// handOver asks the live voter with the longest log to lead, and reports whether
// there is one.
func (l *loop) handOver() bool {
	var best uint64
	matched := l.matched()
	for _, m := range l.roster.Members {
		if m.ID != l.id && !m.Learner && l.live(m.ID) && (best == raft.None || matched[m.ID] > matched[best] ||
			matched[m.ID] == matched[best] && l.contacts[m.ID].heard.After(l.contacts[best].heard)) {
			best = m.ID
		}
	}
	if best != raft.None && l.raft.BasicStatus().LeadTransferee == raft.None {
		l.raft.TransferLeader(best)
	}
	return best != raft.None
}

// checkRemoval finds out whether the others are silent because this node was
// removed while it was away. An id is never admitted twice.
func (l *loop) checkRemoval() {
	roster := l.roster
	l.spawn(func() error {
		for _, s := range l.probeAll(l.ctx, peersOf(roster)) {
			if r := s.Report; r != nil && r.Cluster == l.ClusterID() && r.Roster.Version > roster.Version && !r.Roster.Has(l.id) {
				return ErrRemoved
			}
		}
		return nil
	})
}

func peersOf(r store.Roster) (peers []Peer) {
	for _, m := range r.Members {
		peers = append(peers, Peer{m.Name, m.Address})
	}
	return peers
}
