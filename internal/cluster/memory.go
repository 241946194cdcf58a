package cluster

import (
	"math"
	"sync/atomic"
)

// The entries since the last snapshot are in memory, so an allowance of memory
// decides when the next is taken. These are its parts, in eighths.
const (
	snapshotEighths = 3 // a snapshot begins
	// Until it ends, the log grows no further than these. A leader stops first, so
	// that followers seldom have to turn its entries down.
	leaderEighths, followerEighths = 5, 6
	keptEighths                    = 2 // stay after a snapshot, for nodes that are a little behind
)

// logMemory counts the entries that the store does not have yet.
type logMemory struct {
	allowance atomic.Int64 // zero for no limit
	unstored  atomic.Int64 // the weight of those that wait for the writer or for room
}

// LogMemory returns the bytes that the log takes in memory. Any goroutine may call it.
func (n *Node) LogMemory() int64 { return n.store.InMemory() + n.memory.unstored.Load() }

// LimitLog sets how many bytes the log should take in memory from now on. The node
// keeps to that by taking snapshots sooner. Any goroutine may call it.
func (n *Node) LimitLog(bytes int64) { n.memory.allowance.Store(bytes) }

// part returns so many eighths of the allowance.
func (m *logMemory) part(eighths int64) int64 {
	if allowance := m.allowance.Load(); allowance > 0 {
		return allowance * eighths / 8
	}
	return math.MaxInt64
}

// maxInflight returns how many bytes may be on their way to one follower, each of
// which has a copy in the transport's queue.
func maxInflight(memoryLimit int64) uint64 {
	if memoryLimit == 0 {
		return 16 * maxBatch
	}
	return uint64(min(max(memoryLimit/32, maxBatch), 16*maxBatch))
}
