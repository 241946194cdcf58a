package cluster

import (
	"testing"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

func vote(kind pb.MessageType, from, to uint64) *pb.Message {
	return &pb.Message{Type: kind.Enum(), From: &from, To: &to, Term: new(uint64(2))}
}

func TestAVoterWaitsForItsDiskAndTellsTheCandidate(t *testing.T) {
	e, granted := election{self: 1}, vote(pb.MsgVoteResp, 1, 2)
	e.noteOutgoing(&pb.Message{Responses: []*pb.Message{granted}})
	waits, sent := e.tick(heartbeatTicks, raft.SoftState{})
	if !waits || len(sent) != 1 || sent[0].GetTo() != 2 || sent[0].GetType() != pb.MsgHeartbeatResp {
		t.Errorf("while its vote is synced, it waits: %t, and sends %v", waits, sent)
	}
	if waits, _ := e.tick(heartbeatTicks, raft.SoftState{Lead: 2}); waits {
		t.Error("it waits although there is a leader")
	}
	e.noteSynced(granted)
	if waits, sent := e.tick(heartbeatTicks, raft.SoftState{}); waits || sent != nil {
		t.Errorf("afterwards, it waits: %t, and sends %v", waits, sent)
	}
}

func TestACandidateWaitsOnlyForASlowVoterThatItNeeds(t *testing.T) {
	e, candidate := election{self: 1}, raft.SoftState{RaftState: raft.StateCandidate}
	expect := func(when string, now int, want bool, requests int) {
		t.Helper()
		if waits, sent := e.tick(now, candidate); waits != want || len(sent) != requests {
			t.Errorf("%s, it waits: %t, and sends %v", when, waits, sent)
		}
	}
	e.noteOutgoing(vote(pb.MsgVote, 1, 2))
	e.noteOutgoing(vote(pb.MsgVote, 1, 3))
	expect("among silent voters", 0, false, 0)
	e.noteIncoming(vote(pb.MsgHeartbeatResp, 2, 1), 0)
	expect("while a voter syncs", heartbeatTicks, true, 2)
	expect("once that voter is silent", electionTicks, false, 0)
	e.noteIncoming(vote(pb.MsgVoteResp, 3, 1), 0)
	expect("once a majority has answered", heartbeatTicks, false, 0)
}
