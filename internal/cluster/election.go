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
	self     uint64
	unsynced *pb.Message // this node's vote, for itself or another, while the writer has it

	// These belong to the node's last candidacy.
	requests  []*pb.Message   // for votes
	answered  map[uint64]bool // the nodes that have granted or refused theirs
	waitUntil int             // the tick until which a voter is known to be syncing
}

// noteOutgoing looks at a message that raft hands out.
func (e *election) noteOutgoing(m *pb.Message) {
	if m.GetType() == pb.MsgVote {
		if len(e.requests) == 0 || e.requests[0].GetTerm() != m.GetTerm() {
			e.requests, e.answered, e.waitUntil = nil, map[uint64]bool{e.self: true}, 0
		}
		e.requests = append(e.requests, m)
	}
	for _, r := range m.Responses {
		if r.GetType() == pb.MsgVoteResp && !r.GetReject() {
			e.unsynced = r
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

// noteIncoming looks at a message from another node.
func (e *election) noteIncoming(m *pb.Message, now int) {
	if len(e.requests) == 0 || m.GetTerm() != e.requests[0].GetTerm() {
		return
	}
	switch m.GetType() {
	case pb.MsgVoteResp:
		e.answered[m.GetFrom()] = true
	case pb.MsgHeartbeatResp:
		e.waitUntil = now + electionTicks/2
	default:
	}
}

// noteSynced looks at a message that no longer waits for the writer.
func (e *election) noteSynced(m *pb.Message) {
	if m == e.unsynced {
		e.unsynced = nil
	}
}

func (e *election) syncsVote() bool { return e.unsynced != nil }

// tick reports whether raft's clock must stand still because an election is waiting
// for a disk, and returns the messages to send meanwhile.
func (e *election) tick(now int, role raft.SoftState) (waits bool, send []*pb.Message) {
	voting := e.syncsVote() && role.Lead == raft.None
	standing := role.RaftState == raft.StateCandidate && e.awaitsVoters(now)
	if now%heartbeatTicks != 0 {
		return voting || standing, nil
	}
	if voting && e.unsynced.GetTo() != e.self {
		// This tells the candidate to wait. Raft ignores it.
		send = append(send, &pb.Message{Type: pb.MsgHeartbeatResp.Enum(), From: new(e.self), To: e.unsynced.To, Term: e.unsynced.Term})
	}
	if standing {
		// The wait has no limit, so a lost request must not hide a voter with a quick disk.
		for _, m := range e.requests {
			if !e.answered[m.GetTo()] {
				send = append(send, m)
			}
		}
	}
	return voting || standing, send
}

// awaitsVoters reports whether the candidacy needs a vote which is being synced. Once
// a majority has answered, a new election can do without the slow nodes.
func (e *election) awaitsVoters(now int) bool {
	return now < e.waitUntil && len(e.answered) <= (len(e.requests)+1)/2
}
