package cluster

import (
	"testing"

	pb "go.etcd.io/raft/v3/raftpb"
)

func TestOnlyAWriteOfACommitCanWait(t *testing.T) {
	var last lastWrite
	for _, step := range []struct {
		name            string
		vote, acked     uint64
		entries, tick   int
		acks            int
		canWait, reject bool
	}{
		{name: "a new term", vote: 1},
		{name: "an entry", vote: 1, entries: 1, acked: 5, acks: 1},
		{name: "its commit", vote: 1, acked: 5, canWait: true},
		{name: "a rejection", vote: 1, acked: 5, reject: true, acks: 1},
		{name: "the ack again, later", vote: 1, acked: 5, tick: 1, acks: 1},
		{name: "a new vote", vote: 2},
	} {
		m := &pb.Message{Term: new(uint64(3)), Vote: &step.vote, Entries: make([]*pb.Entry, step.entries)}
		if step.acked != 0 {
			m.Responses = []*pb.Message{{Type: pb.MsgAppResp.Enum(), Index: &step.acked, Reject: &step.reject}}
		}
		if canWait := last.trim(m, step.tick); canWait != step.canWait || len(m.Responses) != step.acks {
			t.Errorf("%s: can wait: %t, with %d acks", step.name, canWait, len(m.Responses))
		}
	}
}
