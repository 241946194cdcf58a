package cluster

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// A batch is work for the applier. An empty batch only makes it check whether a
// snapshot is due.
type batch struct {
	restore *store.Snapshot // held by the batch
	retry   bool            // the snapshot that was postponed may be tried again

	message *pb.Message  // from raft, with committed entries
	roster  store.Roster // as of the last of them
}

// An applier is the state of the goroutine that runs the machine.
type applier struct {
	ctx       context.Context
	machine   Machine
	work      *queue[batch]
	snapshots *snapshotter
	respond   func([]*pb.Message) // passes raft's responses on, once the entries have run

	at      store.Meta // what a snapshot of the machine would cover now
	entries []Entry
	weight  int64 // of the entries since the last snapshot
	// snapshotDue is set when a node is added, since it can start only from a
	// snapshot that lists it. It is also set when the level rises, since it is the
	// snapshot that makes an older program refuse the directory.
	snapshotDue bool
	restored    uint64 // the index of the last snapshot that was restored

	applied atomic.Uint64 // for other goroutines
}

func (a *applier) run(batches []batch) error {
	var responses []*pb.Message
	for _, b := range batches {
		switch {
		case b.restore != nil:
			if err := a.restore(b.restore); err != nil {
				return err
			}
		case b.retry:
			a.snapshots.allowRetry()
			a.snapshotDue = a.at.Index > a.restored
		case b.message != nil:
			a.gather(b)
			responses = append(responses, b.message.Responses...)
		}
	}
	if len(a.entries) > 0 {
		if err := a.machine.Apply(a.entries); err != nil {
			return fmt.Errorf("cannot apply the cluster's log: %w", err)
		}
		clear(a.entries)
		a.entries = a.entries[:0]
	}
	if level := a.machine.Level(); level > a.at.Level {
		a.at.Level, a.snapshotDue = level, true
	}
	a.applied.Store(a.at.Index)
	if len(responses) > 0 {
		a.respond(responses)
	}
	if a.snapshots.idle() && (a.snapshotDue || a.snapshots.needed(a.weight)) {
		a.weight, a.snapshotDue = 0, false
		return a.snapshots.take(a.at)
	}
	return nil
}

func (a *applier) gather(b batch) {
	entries := b.message.Entries
	last := entries[len(entries)-1]
	a.entries = proposed(a.entries, entries)
	a.weight += store.Weight(entries)
	for _, m := range b.roster.Members {
		a.snapshotDue = a.snapshotDue || !a.at.Roster.Has(m.ID)
	}
	a.at.Index, a.at.Term, a.at.Roster = last.GetIndex(), last.GetTerm(), b.roster
}

func (a *applier) restore(s *store.Snapshot) error {
	defer s.Release()
	a.entries = nil // the snapshot covers them
	err := s.ReadState(func(r io.Reader) error { return a.machine.Restore(contextReader{a.ctx, r}) })
	if err != nil {
		return fmt.Errorf("cannot restore the cluster's snapshot: %w", err)
	}
	if keeper, ok := a.machine.(BodyKeeper); ok && a.restored == 0 { // before that, it would find no file in use
		a.snapshots.goroutines.spawn(func() error { return a.tidy(keeper) })
	}
	a.at, a.restored, a.weight, a.snapshotDue = s.Meta, s.Index, 0, false
	a.snapshots.noteRestored(s)
	return nil
}
