package cluster

import (
	"slices"
	"sync/atomic"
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

// measure finds the capacity of this node's disk, which changes as other programs
// use it. A reading is too low while a removed snapshot's space is being freed, so
// the highest of the last few counts.
func (b *budget) measure(read func() (int64, error)) {
	if read == nil {
		return
	}
	if capacity, err := read(); err == nil { // otherwise the last result stands
		readings := b.readings[:]
		copy(readings[1:], readings)
		readings[0] = max(1, capacity)
		b.capacity.Store(slices.Max(readings))
	}
}
