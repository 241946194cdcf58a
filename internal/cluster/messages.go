package cluster

import (
	"fmt"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// This file is the loop's exchange of raft's messages with the other nodes.

// deliver passes on the messages that waited for a write or for the machine.
func (l *loop) deliver(messages []*pb.Message) {
	for _, m := range messages {
		l.election.noteSynced(m)
		if m.GetTo() == l.node.id {
			l.step(m)
		} else {
			l.send(m)
		}
	}
}

// step ignores raft's errors: each means only that a message was dropped.
func (l *loop) step(m *pb.Message) { _ = l.raft.Step(m) }

func (l *loop) send(m *pb.Message) {
	if m.GetType() == pb.MsgSnap {
		// The message only offers a snapshot. Reporting a failure makes raft repeat the
		// offer until the node has downloaded the data.
		l.raft.ReportSnapshot(m.GetTo(), raft.SnapshotFailure)
	}
	if m.GetType() == pb.MsgReadIndexResp {
		l.stampRead(m)
	}
	address, known := l.members.address(m.GetTo())
	if !known || l.outdated.has(m.GetTo(), l.levels.cluster) {
		return
	}
	message, err := envelope{l.node.ClusterID(), l.view.commit, l.members.own().Address, m}.encode()
	if err != nil {
		l.node.goroutines.stop(fmt.Errorf("cannot encode a message: %w", err))
		return
	}
	l.node.config.Transport.Send(address, message, m.GetType() != pb.MsgApp && m.GetType() != pb.MsgProp)
}

func (l *loop) receive(e envelope) {
	if l.outdated.has(e.GetFrom(), l.levels.cluster) {
		return
	}
	l.members.noteContact(e, l.view.commit)
	l.view.noteCommit(e.commit)
	l.election.noteIncoming(e.Message, l.ticks)
	switch e.GetType() {
	case pb.MsgPreVote:
		// A node that is syncing its vote helps to start no other election.
		if !l.election.syncsVote() {
			l.step(e.Message)
		}
	case pb.MsgProp:
		if l.view.leads() {
			l.proposer.offer(e.Entries)
		}
	case pb.MsgReadIndex:
		l.receiveRead(e.Message)
	case pb.MsgSnap:
		l.fetch(e.Message)
	case pb.MsgApp:
		if len(e.Entries) == 0 || !l.throttle.mustWait(e.Entries) {
			l.step(e.Message)
		}
	default:
		l.step(e.Message)
	}
}

// fetch downloads the snapshot that the leader offers. Raft gets the offer only
// once the data is on disk.
func (l *loop) fetch(offer *pb.Message) {
	if status := l.raft.BasicStatus(); offer.GetTerm() < status.GetTerm() ||
		offer.GetSnapshot().GetMetadata().GetIndex() <= status.GetCommit() {
		l.step(offer) // for raft to decline
	} else if address, known := l.members.address(offer.GetFrom()); known {
		l.downloader.start(l.ctx, address, l.node.ClusterID(), func(s *store.Snapshot) {
			l.node.post(l.ctx, func(l *loop) { l.finishFetch(offer, s) })
		})
	}
}

func (l *loop) finishFetch(offer *pb.Message, s *store.Snapshot) {
	// The snapshot may be newer than the one that was offered. Raft cannot take it
	// from a later term than that of the message.
	if s != nil && s.Term <= offer.GetTerm() {
		l.node.config.Log.Info().Uint64("index", s.Index).Int64("bytes", s.Size).Msg("catching up from the leader's snapshot")
		l.advance(nil)
		offer.Snapshot = s.Raft()
		l.step(offer)
		l.advance(s)
	}
	l.downloader.finish(s)
}
