package cluster

import (
	"encoding/binary"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// A read needs no entry. The leader names its commit index, proves by a round of heartbeats
// that it still leads, and the node waits until it has applied that much.

// A read's context is its id, and then room for the leader's time.
const (
	readIDLen      = 8
	readContextLen = readIDLen + stampLen
)

// A read is the latest that the machine has asked for.
type read struct {
	id   uint64 // starts at random, so that no answer to an earlier process passes for its own
	done func(leadersTime int64)

	confirmed bool
	index     uint64
	time      int64
}

// ConfirmRead calls done, on another goroutine, once the machine has applied every entry that
// was committed when it was called. The time is from the leader's Machine.Now, after that moment.
// It never blocks, and may lose the request, as it does any earlier one. Every member must be
// at the third feature level, since an older program refuses the messages.
func (n *Node) ConfirmRead(done func(leadersTime int64)) {
	select {
	case n.tasks <- func(l *loop) { l.beginRead(done) }:
		n.wake.raise()
	default:
	}
}

func (l *loop) beginRead(done func(int64)) {
	l.read = read{id: l.read.id + 1, done: done}
	if l.mayConfirmReads() {
		context := make([]byte, readContextLen)
		binary.LittleEndian.PutUint64(context, l.read.id)
		l.raft.ReadIndex(context)
	}
}

// mayConfirmReads covers the one case that raft does not: a sole voter answers at once,
// even before it has learnt again, after a restart, how much it had committed.
func (l *loop) mayConfirmReads() bool {
	otherVoter := func(m store.Member) bool { return !m.Learner && m.ID != l.node.id }
	if !l.view.leads() || slices.ContainsFunc(l.members.roster.Members, otherVoter) {
		return true
	}
	term, err := l.node.store.Memory.Term(l.view.commit)
	return err == nil && term == l.view.term
}

// stampRead gives the leader's time to an answer that goes to another node.
func (l *loop) stampRead(m *pb.Message) {
	binary.LittleEndian.PutUint64(m.Entries[0].Data[readIDLen:], uint64(l.node.machine.Now()))
}

func (l *loop) noteReadStates(states []raft.ReadState) {
	for _, state := range states {
		if r := &l.read; binary.LittleEndian.Uint64(state.RequestCtx) == r.id && !r.confirmed {
			r.confirmed, r.index = true, state.Index
			if r.time = int64(binary.LittleEndian.Uint64(state.RequestCtx[readIDLen:])); r.time == 0 {
				r.time = l.node.machine.Now() // this node leads
			}
		}
	}
}

func (l *loop) maybeFinishRead() {
	if r := &l.read; r.confirmed && r.done != nil && l.applier.applied.Load() >= r.index {
		done := r.done
		r.done = nil
		l.node.goroutines.block(func() { done(r.time) })
	}
}

// validReadMessage is validMessage for a request for a read index, or its answer.
func validReadMessage(m *pb.Message) bool {
	return len(m.Entries) == 1 && len(m.Entries[0].Data) == readContextLen && (m.GetTerm() > 0) == (m.GetType() == pb.MsgReadIndexResp)
}

// validHeartbeat allows for the number by which a leader counts the reads that it confirms.
func validHeartbeat(m *pb.Message) bool {
	return m.GetTerm() > 0 && len(m.Entries) == 0 && (len(m.Context) == 0 || len(m.Context) == 8)
}
