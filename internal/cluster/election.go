package cluster

import (
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

// An election is what the loop adds to raft so that votes may be slow to sync.
//
// A vote counts only once it is on disk, which may take longer than raft lets an
// election last. Rather than lengthen every election, a node stops raft's clock
// while it knows that a vote is being synced. That only delays timeouts, so it
// cannot make raft unsafe.
type election struct {
	unsynced *pb.Message // this node's vote, for itself or another, while the writer has it

	// These belong to the node's last candidacy.
	requests  []*pb.Message   // for votes
	answered  map[uint64]bool // the nodes that have granted or refused theirs
	waitUntil int             // the tick until which a voter is known to be syncing
}

// noteVotes looks at a message that raft hands out.
func (l *loop) noteVotes(m *pb.Message) {
	if m.GetType() == pb.MsgVote {
		if len(l.requests) == 0 || l.requests[0].GetTerm() != m.GetTerm() {
			l.election = election{unsynced: l.unsynced, answered: map[uint64]bool{l.id: true}}
		}
		l.requests = append(l.requests, m)
	}
	for _, r := range m.Responses {
		if r.GetType() == pb.MsgVoteResp && !r.GetReject() {
			l.unsynced = r
		}
	}
}

// takePreVotes removes the answers to pre-votes from those that wait for a write. They
// promise nothing, and if they waited, all nodes would stand at the moment that their
// disks fell idle, and split the vote.
func takePreVotes(write *pb.Message) (answers []*pb.Message) {
	write.Responses = slices.DeleteFunc(write.Responses, func(r *pb.Message) bool {
		take := r.GetType() == pb.MsgPreVoteResp
		if take {
			answers = append(answers, r)
		}
		return take
	})
	return answers
}

// noteVoter looks at a message from another node.
func (l *loop) noteVoter(m *pb.Message) {
	if len(l.requests) == 0 || m.GetTerm() != l.requests[0].GetTerm() {
		return
	}
	switch m.GetType() {
	case pb.MsgVoteResp:
		l.answered[m.GetFrom()] = true
	case pb.MsgHeartbeatResp:
		l.waitUntil = l.ticks + electionTicks/2
	default:
	}
}

// tickRaft advances raft's clock, unless an election is waiting for a disk.
func (l *loop) tickRaft() {
	voting, standing := l.unsynced != nil && l.leader == raft.None, l.awaitsVoters()
	if !voting && !standing {
		l.raft.Tick()
		return
	}
	if l.ticks%heartbeatTicks != 0 {
		return
	}
	if voting && l.unsynced.GetTo() != l.id {
		// This tells the candidate to wait. Raft ignores it, in the first release too.
		l.send(&pb.Message{Type: pb.MsgHeartbeatResp.Enum(), From: new(l.id), To: l.unsynced.To, Term: l.unsynced.Term})
	}
	if standing {
		// The wait has no limit, so a lost request must not hide a voter with a quick disk.
		for _, m := range l.requests {
			if !l.answered[m.GetTo()] {
				l.send(m)
			}
		}
	}
}

// awaitsVoters reports whether this node is a candidate that needs a vote which is being
// synced. Once a majority has answered, a new election can do without the slow nodes.
func (l *loop) awaitsVoters() bool {
	return l.state == raft.StateCandidate && l.ticks < l.waitUntil && len(l.answered) <= (len(l.requests)+1)/2
}
