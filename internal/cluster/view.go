package cluster

import (
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

const (
	roleLeader    = "leader"
	roleFollower  = "follower"
	roleCandidate = "candidate"
	roleLearner   = "learner"
	roleJoining   = "joining"
)

// A view is what the node knows of the leadership and of the log's progress.
type view struct {
	timing Timing

	raft.SoftState
	lastLeader   uint64
	term, commit uint64
	leaderCommit uint64    // the highest that another node has told of
	leaderSeenAt time.Time // when there last was a leader
	leadingSince time.Time // since when this node has led without a stall
}

func (v *view) leads() bool { return v.RaftState == raft.StateLeader }

// knownCommit returns the highest index that is committed, whether this node has it or not.
func (v *view) knownCommit() uint64 { return max(v.commit, v.leaderCommit) }

func (v *view) noteCommit(index uint64) { v.leaderCommit = max(v.leaderCommit, index) }

func (v *view) noteState(s *pb.HardState) { v.term, v.commit = s.GetTerm(), s.GetCommit() }

func (v *view) changeRole(s raft.SoftState) {
	if s.RaftState == raft.StateLeader && !v.leads() {
		v.leadingSince = time.Now()
	} else if s.Lead != raft.None {
		v.lastLeader = s.Lead
	}
	v.SoftState = s
}

// noteTime must be called at each tick, and after each change of role.
func (v *view) noteTime() {
	if time.Since(v.leaderSeenAt) > v.timing.Live {
		v.leadingSince = time.Now() // this node was frozen, so the others' silence means nothing
	}
	if v.Lead != raft.None {
		v.leaderSeenAt = time.Now()
	}
}

func (v *view) cutOff() bool { return time.Since(v.leaderSeenAt) >= v.timing.CutOff }

// newLeader reports whether this node has led too briefly to have heard from all nodes.
func (v *view) newLeader() bool { return time.Since(v.leadingSince) < v.timing.Live }

// expectedSince returns since when a leader could have heard from a node. Followers do
// not talk to each other, so that is its election. Only the old leader is known to have
// been silent before that.
func (v *view) expectedSince(id uint64) time.Time {
	if id == v.lastLeader {
		return v.leadingSince.Add(-v.timing.Live)
	}
	return v.leadingSince
}

func (v *view) role(self store.Member) string {
	switch {
	case self.Learner:
		return roleLearner
	case v.leads():
		return roleLeader
	case v.RaftState == raft.StateFollower:
		return roleFollower
	}
	return roleCandidate
}
