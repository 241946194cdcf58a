package cluster

import (
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"
)

// Each entry is followed by a message that only tells of its commit. Raft would have the writer
// store that, and a follower acknowledge the same entries again. These two cost as many
// wake-ups as the entry itself, so a node saves them.

// An ack is a follower's word that it has the log up to an index.
type ack struct {
	to, term, index uint64
	tick            int
}

// lastWrite remembers what went to the writer last.
type lastWrite struct {
	term, vote uint64
	ack        ack
}

// trim drops from a write the acks that repeat one of the same tick, so one that was lost is still
// made good. It reports whether the rest can wait for the next write.
func (last *lastWrite) trim(m *pb.Message, tick int) (canWait bool) {
	m.Responses = slices.DeleteFunc(m.Responses, func(r *pb.Message) bool {
		if r.GetType() != pb.MsgAppResp || r.GetReject() {
			return false
		}
		previous := last.ack
		last.ack = ack{r.GetTo(), r.GetTerm(), r.GetIndex(), tick}
		return last.ack == previous
	})
	if m.GetTerm() != 0 && (m.GetTerm() != last.term || m.GetVote() != last.vote) {
		last.term, last.vote = m.GetTerm(), m.GetVote()
		return false
	}
	return len(m.Entries) == 0 && len(m.Responses) == 0 && m.Snapshot == nil
}
