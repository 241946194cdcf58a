package cluster

import (
	"sync/atomic"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// A throttle keeps the log within memory and disk.
type throttle struct {
	view      *view
	store     *store.Store
	memory    *logMemory
	budget    *budget
	snapshots *snapshotter
	applied   *atomic.Uint64
}

// mustWait reports whether entries must stay out of the log for now.
func (t *throttle) mustWait(entries []*pb.Entry) bool { return t.lacksMemory() || t.lacksDisk(entries) }

// lacksMemory reports whether the log must stop growing until the machine or its
// snapshot has caught up.
func (t *throttle) lacksMemory() bool {
	most := t.memory.part(followerEighths)
	if t.view.leads() {
		most = t.memory.part(leaderEighths)
	}
	return t.store.Backlog() > min(most, 4*t.snapshots.usualThreshold()) && (t.applied.Load() < t.view.commit || t.snapshots.running.Load())
}

func (t *throttle) lacksDisk(entries []*pb.Entry) bool {
	limit, limited := t.snapshots.logLimit()
	queued := t.budget.queued.Load()
	if !limited || t.store.LogSize()+queued+store.Length(entries) <= limit {
		return false
	}
	// Waiting helps only if a snapshot is on its way, or will be once the log has
	// been applied. Otherwise, these entries may be the ones that shrink the state.
	applicable := t.view.commit
	if t.view.leads() {
		applicable, _ = t.store.Memory.LastIndex()
	}
	return !t.snapshots.awaitsRetry.Load() && (t.snapshots.running.Load() || queued > 0 || t.applied.Load() < applicable)
}
