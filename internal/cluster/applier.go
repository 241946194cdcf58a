package cluster

import (
	"context"
	"errors"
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
	node   *Node
	ctx    context.Context
	work   *queue[batch]
	writes *queue[write]

	at      store.Meta // what a snapshot of the machine would cover now
	entries []Entry
	weight  int64 // of the entries since the last snapshot
	// snapshotDue is set when a node is added, since it can start only from a
	// snapshot that lists it. It is also set when the level rises, since it is the
	// snapshot that makes an older program refuse the directory.
	snapshotDue bool
	restored    uint64 // the index of the last snapshot that was restored

	applied      atomic.Uint64
	snapshotSize atomic.Int64
	snapshotting atomic.Bool
	awaitsRetry  atomic.Bool                    // the last snapshot did not fit
	taken        atomic.Pointer[store.Snapshot] // it waits for the writer
}

// apply passes committed entries to the applier.
func (l *loop) apply(m *pb.Message) {
	for _, e := range m.Entries {
		if e.GetType() != pb.EntryNormal {
			l.applyChange(e)
		}
	}
	l.applier.work.add(batch{message: m, roster: l.roster})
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
			a.awaitsRetry.Store(false)
			a.snapshotDue = a.at.Index > a.restored
		case b.message != nil:
			a.gather(b)
			responses = append(responses, b.message.Responses...)
		}
	}
	if len(a.entries) > 0 {
		if err := a.node.machine.Apply(a.entries); err != nil {
			return fmt.Errorf("cannot apply the cluster's log: %w", err)
		}
		clear(a.entries)
		a.entries = a.entries[:0]
	}
	if level := a.node.machine.Level(); level > a.at.Level {
		a.at.Level, a.snapshotDue = level, true
	}
	a.applied.Store(a.at.Index)
	if len(responses) > 0 {
		a.node.post(a.ctx, func(l *loop) { l.deliver(responses) })
	}
	if !a.snapshotting.Load() && !a.awaitsRetry.Load() && a.needsSnapshot() {
		return a.snapshot()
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
	err := s.ReadState(func(r io.Reader) error { return a.node.machine.Restore(contextReader{a.ctx, r}) })
	if err != nil {
		return fmt.Errorf("cannot restore the cluster's snapshot: %w", err)
	}
	a.at, a.restored, a.weight, a.snapshotDue = s.Meta, s.Index, 0, false
	a.snapshotSize.Store(s.Size)
	return nil
}

func (a *applier) needsSnapshot() bool {
	return a.snapshotDue || a.node.store.SnapshotDamaged() ||
		a.weight > min(a.usualThreshold(), a.node.memory.part(snapshotEighths)) || a.diskNeedsSnapshot()
}

// usualThreshold is the weight of entries above which a snapshot is taken, if memory
// allows. It grows with the last snapshot, so that snapshots cost no more than the log does.
func (a *applier) usualThreshold() int64 {
	return max(a.node.config.SnapshotFloor, a.snapshotSize.Load())
}

func (a *applier) snapshot() error {
	state, err := a.node.machine.Snapshot()
	if err != nil {
		return fmt.Errorf("cannot take a snapshot: %w", err)
	}
	meta := a.at
	a.weight, a.snapshotDue = 0, false
	a.snapshotting.Store(true)
	a.node.budget.writing.Store(a.node.machine.Size())
	a.node.spawn(func() error {
		s, err := a.node.store.Write(meta, func(w io.Writer) error { return state(contextWriter{a.ctx, w}) })
		if errors.Is(err, store.ErrFull) {
			a.postponeSnapshot(err)
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot take a snapshot: %w", err)
		}
		a.node.config.Log.Debug().Uint64("index", s.Index).Int64("bytes", s.Size).Msg("took a snapshot")
		a.snapshotSize.Store(s.Size)
		a.taken.Store(s)
		a.writes.add(write{})
		return nil
	})
	return nil
}

func (a *applier) snapshotDone() {
	a.node.budget.writing.Store(0)
	a.snapshotting.Store(false)
	a.work.add(batch{})
}
