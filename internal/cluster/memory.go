package cluster

import (
	"math"
	"sync/atomic"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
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

// backlogged reports whether the log must stop growing until the machine or its
// snapshot has caught up.
func (l *loop) backlogged() bool {
	most := l.memory.part(followerEighths)
	if l.leads() {
		most = l.memory.part(leaderEighths)
	}
	a := l.applier
	return l.store.Backlog() > min(most, 4*a.usualThreshold()) && (a.applied.Load() < l.commit || a.snapshotting.Load())
}

// postponed holds the proposals that a backlogged leader has yet to take. Their
// senders would otherwise find out only by waiting, and then send them again.
type postponed struct {
	batches [][]*pb.Entry
	weight  int64
}

// postpone keeps entries for later, unless many are kept already.
func (l *loop) postpone(entries []*pb.Entry) {
	if l.postponed.weight < 16*maxBatch {
		weight := store.Weight(entries)
		l.postponed = postponed{append(l.postponed.batches, entries), l.postponed.weight + weight}
		l.memory.unstored.Add(weight)
	}
}

// offerPostponed offers the postponed entries again, once there is room.
func (l *loop) offerPostponed() {
	if len(l.postponed.batches) == 0 || l.leads() && l.mustWait(l.postponed.batches[0]) {
		return
	}
	batches := l.postponed.batches
	l.memory.unstored.Add(-l.postponed.weight)
	l.postponed = postponed{}
	if !l.leads() {
		return // each node proposes its inputs again to a new leader
	}
	for _, entries := range batches {
		l.offer(entries)
	}
}
