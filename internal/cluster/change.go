package cluster

import (
	"errors"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"beanpole/internal/cluster/store"
)

// This file reads the entries that change the membership.

var errChange = errors.New("a change of membership makes no sense")

func decodeChange(e *pb.Entry) (change *pb.ConfChange, next store.Roster, err error) {
	change = new(pb.ConfChange)
	if e.GetType() != pb.EntryConfChange || len(e.Data) > 2*MaxRequest || proto.Unmarshal(e.Data, change) != nil ||
		store.UnmarshalStrict(change.Context, &next) != nil {
		return nil, next, errChange
	}
	if !validRoster(next) || !matchesChange(change, next) {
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
