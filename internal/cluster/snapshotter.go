package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"beanpole/internal/cluster/store"
)

// A snapshotter decides when the log needs a snapshot, and sees one through: the applier
// takes it, a goroutine of its own writes it, and the writer puts it in the log's place.
type snapshotter struct {
	ctx        context.Context
	config     *Config
	store      *store.Store
	machine    Machine
	memory     *logMemory
	budget     *budget
	goroutines *goroutines
	batches    *queue[batch]
	writes     *queue[write]

	size        atomic.Int64 // of the last snapshot
	writing     atomic.Int64 // the state's size at the start of the running snapshot, or zero
	running     atomic.Bool
	awaitsRetry atomic.Bool                    // the last snapshot did not fit
	taken       atomic.Pointer[store.Snapshot] // it waits for the writer
}

func (sn *snapshotter) idle() bool { return !sn.running.Load() && !sn.awaitsRetry.Load() }

func (sn *snapshotter) allowRetry() { sn.awaitsRetry.Store(false) }

func (sn *snapshotter) noteRestored(s *store.Snapshot) { sn.size.Store(s.Size) }

// needed is given the weight of the entries since the last snapshot.
func (sn *snapshotter) needed(weight int64) bool {
	return sn.store.SnapshotDamaged() || weight > min(sn.usualThreshold(), sn.memory.part(snapshotEighths)) ||
		weight > 0 && sn.diskNeedsSnapshot()
}

// usualThreshold is the weight of entries above which a snapshot is taken, if memory
// allows. It grows with the last snapshot, so that snapshots cost no more than the log does.
func (sn *snapshotter) usualThreshold() int64 { return max(sn.config.SnapshotFloor, sn.size.Load()) }

// logLimit returns the size that the log must stay under, or false if there is none.
// A byte of the log may also become a byte of each snapshot, so it counts three times.
func (sn *snapshotter) logLimit() (int64, bool) {
	capacity := sn.budget.capacity.Load()
	snapshot := max(sn.size.Load(), sn.writing.Load(), sn.machine.Size(), sn.size.Load()+sn.store.Bodies.Size()/2)
	return max(share(capacity, logShare), (capacity-2*snapshot)/3), capacity > 0
}

// diskNeedsSnapshot reports whether the log has used half of its room, or the last
// snapshot is too large for some member while a new one would not be.
func (sn *snapshotter) diskNeedsSnapshot() bool {
	limit, limited := sn.logLimit()
	room := Room{Capacity: sn.budget.smallest.Load()}
	return limited && sn.store.LogSize() > limit/2 ||
		!room.Admits(sn.size.Load(), 0, true) && room.Admits(sn.machine.Size(), 0, false)
}

// take captures the machine's state, and starts to write it. It runs on the applier's goroutine.
func (sn *snapshotter) take(meta store.Meta) error {
	state, err := sn.machine.Snapshot()
	if err != nil {
		return fmt.Errorf("cannot take a snapshot: %w", err)
	}
	sn.running.Store(true)
	sn.writing.Store(sn.machine.Size())
	sn.goroutines.spawn(func() error {
		s, err := sn.store.Write(meta, func(w io.Writer) error { return state(contextWriter{sn.ctx, w}) })
		if errors.Is(err, store.ErrFull) {
			sn.postpone(err)
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot take a snapshot: %w", err)
		}
		sn.config.Log.Debug().Uint64("index", s.Index).Int64("bytes", s.Size).Msg("took a snapshot")
		sn.size.Store(s.Size)
		sn.taken.Store(s)
		sn.writes.add(write{})
		return nil
	})
	return nil
}

// postpone follows a snapshot that did not fit. The log goes on meanwhile, since its
// entries may shrink the state. It runs on the snapshot's goroutine.
func (sn *snapshotter) postpone(err error) {
	sn.config.Log.Warn().Err(err).Msg("postponing a snapshot: the disk has no room for it; deleting jobs will make it smaller")
	sn.awaitsRetry.Store(true)
	sn.finish()
	sn.goroutines.sleep(sn.ctx, 3*sn.config.Timing.Retry)
	sn.batches.add(batch{retry: true})
}

// compact puts the new snapshot, if there is one, in the place of the log. It runs on
// the writer's goroutine.
func (sn *snapshotter) compact() error {
	taken := sn.taken.Swap(nil)
	if taken == nil {
		return nil
	}
	defer sn.finish()
	return sn.store.Compact(taken, min(sn.config.SnapshotFloor/4, sn.memory.part(keptEighths)))
}

func (sn *snapshotter) finish() {
	sn.writing.Store(0)
	sn.running.Store(false)
	sn.batches.add(batch{})
}
