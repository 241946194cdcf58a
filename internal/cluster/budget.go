package cluster

import (
	"sync/atomic"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// A node's disk budget has one invariant: the disk holds the last snapshot, the
// next one and the log between them. A snapshot wins the log's room back, so the
// entries that shrink the state can always be written.
//
// Two rules keep it. The state may grow to less than half of the smallest disk
// among the members (Room). And the log may have what two snapshots leave: a
// snapshot begins when half of that is used, and entries wait when all of it is.

// The shares of a disk's capacity, in 64ths.
const (
	stateShare    = 26 // for each of the two snapshots
	headroomShare = 2  // likewise, but only for what replaces a part of the state
	logShare      = 64 - 2*(stateShare+headroomShare)
	entryShare    = logShare / 2 // a snapshot begins while one such entry still fits
	segmentShare  = 1            // the newest segment outlasts a snapshot
)

func share(capacity, of64 int64) int64 { return capacity / 64 * of64 }

// Room is what the smallest disk among the members allows.
type Room struct {
	Capacity int64  // zero if no member has reported one
	Node     string // the member that has it
}

// Admits reports whether a state of the given size may grow by one entry. An
// entry that replaces a part of the state may use room that others must leave.
func (r Room) Admits(state, entry int64, replaces bool) bool {
	limit := share(r.Capacity, stateShare)
	if replaces {
		limit += share(r.Capacity, headroomShare)
	}
	return r.Capacity == 0 || state+entry <= limit && entry <= share(r.Capacity, entryShare)
}

// A budget has the sizes that the node's goroutines share.
type budget struct {
	capacity atomic.Int64 // of this node's disk; zero if it is not known
	smallest atomic.Int64 // Room.Capacity
	queued   atomic.Int64 // the entries that wait for the writer
	writing  atomic.Int64 // the state's size at the start of the running snapshot, or zero

	readings [3]int64 // the last capacities, which only measure uses
}

// segmentSize is a quarter of the snapshot floor, unless the disk is too small for that.
func segmentSize(snapshotFloor, capacity int64) int64 {
	size := snapshotFloor / 4
	if capacity > 0 {
		size = min(size, max(64<<10, share(capacity, segmentShare)))
	}
	return max(1, size/4096) * 4096
}

// logLimit returns the size that the log must stay under, or false if there is none.
// A byte of the log may also become a byte of each snapshot, so it counts three times.
func (a *applier) logLimit() (int64, bool) {
	b := &a.node.budget
	capacity := b.capacity.Load()
	snapshot := max(a.snapshotSize.Load(), b.writing.Load(), a.node.machine.Size())
	return max(share(capacity, logShare), (capacity-2*snapshot)/3), capacity > 0
}

// diskNeedsSnapshot reports whether the log has used half of its room, or the last
// snapshot is too large for some member while a new one would not be.
func (a *applier) diskNeedsSnapshot() bool {
	limit, limited := a.logLimit()
	room := Room{Capacity: a.node.budget.smallest.Load()}
	return a.weight > 0 && (limited && a.node.store.LogSize() > limit/2 ||
		!room.Admits(a.snapshotSize.Load(), 0, true) && room.Admits(a.node.machine.Size(), 0, false))
}

// mustWait reports whether entries must stay out of the log for now, to keep it
// within memory and disk.
func (l *loop) mustWait(entries []*pb.Entry) bool {
	if l.backlogged() {
		return true
	}
	a := l.applier
	limit, limited := a.logLimit()
	queued := l.budget.queued.Load()
	if !limited || l.store.LogSize()+queued+store.Length(entries) <= limit {
		return false
	}
	// Waiting helps only if a snapshot is on its way, or will be once the log has
	// been applied. Otherwise, these entries may be the ones that shrink the state.
	applicable := l.commit
	if l.leads() {
		applicable, _ = l.store.Memory.LastIndex()
	}
	return !a.awaitsRetry.Load() && (a.snapshotting.Load() || queued > 0 || a.applied.Load() < applicable)
}
