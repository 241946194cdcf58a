package cluster

import (
	"encoding/binary"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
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

// receiveRead needs no heartbeats if the leader and the node that asks are a majority. Raft has
// that node refuse the answer if it has seen a later term, so no later leader had been elected
// when the read began.
func (l *loop) receiveRead(m *pb.Message) {
	status := l.raft.BasicStatus()
	from, known := l.members.roster.ByID(m.GetFrom())
	switch {
	case status.RaftState != raft.StateLeader || !l.mayConfirmReads():
	case known && !from.Learner && l.voters() <= 3 && l.hasCommitted(status.GetTerm(), status.GetCommit()):
		l.send(&pb.Message{
			Type: pb.MsgReadIndexResp.Enum(), From: m.To, To: m.From, Term: new(status.GetTerm()), Index: new(status.GetCommit()), Entries: m.Entries,
		})
	default:
		l.step(m)
	}
}

// mayConfirmReads covers the one case that raft does not: a sole voter answers at once,
// even before it has learnt again, after a restart, how much it had committed.
func (l *loop) mayConfirmReads() bool {
	return !l.view.leads() || l.voters() > 1 || l.hasCommitted(l.view.term, l.view.commit)
}

// hasCommitted reports whether a leader's commit index is at an entry of its own term. Before
// that, it may be lower than its predecessor's.
func (l *loop) hasCommitted(term, commit uint64) bool {
	stored, err := l.node.store.Memory.Term(commit)
	return err == nil && stored == term
}

func (l *loop) voters() (count int) {
	for _, m := range l.members.roster.Members {
		if !m.Learner {
			count++
		}
	}
	return count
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
