package cluster

import (
	"encoding/binary"

	pb "go.etcd.io/raft/v3/raftpb"
)

// propose offers the data, and any that waits behind it, in as few messages as may be.
func (l *loop) propose(data []byte) {
	entries, size := []*pb.Entry{{Data: data}}, len(data)
	for range len(l.proposals) {
		data := <-l.proposals
		if size += len(data); size > maxBatch {
			l.offer(entries)
			entries, size = nil, len(data)
		}
		entries = append(entries, &pb.Entry{Data: data})
	}
	l.offer(entries)
}

// offer has a leader stamp entries and take them, and a follower forward them.
func (l *loop) offer(entries []*pb.Entry) {
	if l.leads() {
		if len(l.postponed.batches) > 0 || l.mustWait(entries) {
			l.postpone(entries)
			return
		}
		now := uint64(l.machine.Now())
		for _, e := range entries {
			binary.LittleEndian.PutUint64(e.Data, now)
		}
	}
	l.step(&pb.Message{Type: pb.MsgProp.Enum(), From: new(l.id), Entries: entries})
}

// proposed appends the entries that came from Propose. The rest are raft's own.
func proposed(to []Entry, entries []*pb.Entry) []Entry {
	for _, e := range entries {
		if e.GetType() == pb.EntryNormal && len(e.Data) >= stampLen {
			to = append(to, Entry{e.GetIndex(), int64(binary.LittleEndian.Uint64(e.Data)), e.Data[stampLen:]})
		}
	}
	return to
}
