package cluster

import (
	"encoding/binary"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// A proposer gives proposals to raft, in batches.
type proposer struct {
	self     uint64
	view     *view
	memory   *logMemory
	mustWait func([]*pb.Entry) bool
	now      func() int64
	step     func(*pb.Message) error

	// postponed holds the proposals that a leader has no room for yet. Their senders
	// would otherwise find out only by waiting, and then send them again.
	postponed       [][]*pb.Entry
	postponedWeight int64
}

// drain offers the data that waits in a channel, in as few messages as may be.
func (p *proposer) drain(proposals <-chan []byte) {
	var entries []*pb.Entry
	size := 0
	for range len(proposals) {
		data := <-proposals
		if size += len(data); size > maxBatch && len(entries) > 0 {
			p.offer(entries)
			entries, size = nil, len(data)
		}
		entries = append(entries, &pb.Entry{Data: data})
	}
	if len(entries) > 0 {
		p.offer(entries)
	}
}

// offer has a leader stamp entries and take them, and a follower forward them.
func (p *proposer) offer(entries []*pb.Entry) {
	if p.view.leads() {
		if len(p.postponed) > 0 || p.mustWait(entries) {
			p.postpone(entries)
			return
		}
		now := uint64(p.now())
		for _, e := range entries {
			binary.LittleEndian.PutUint64(e.Data, now)
		}
	}
	_ = p.step(&pb.Message{Type: pb.MsgProp.Enum(), From: new(p.self), Entries: entries}) // a proposal may be lost
}

// postpone keeps entries for later, unless many are kept already.
func (p *proposer) postpone(entries []*pb.Entry) {
	if p.postponedWeight < 16*maxBatch {
		weight := store.Weight(entries)
		p.postponed, p.postponedWeight = append(p.postponed, entries), p.postponedWeight+weight
		p.memory.unstored.Add(weight)
	}
}

// offerPostponed offers the postponed entries again, once there is room.
func (p *proposer) offerPostponed() {
	if len(p.postponed) == 0 || p.view.leads() && p.mustWait(p.postponed[0]) {
		return
	}
	batches := p.postponed
	p.memory.unstored.Add(-p.postponedWeight)
	p.postponed, p.postponedWeight = nil, 0
	if !p.view.leads() {
		return // each node proposes its inputs again to a new leader
	}
	for _, entries := range batches {
		p.offer(entries)
	}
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
