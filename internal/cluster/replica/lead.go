package replica

import (
	"slices"

	"beanpole/internal/storage/codec"
	"beanpole/tube"
)

// proposalTimes paces the entries that a leader proposes for the cluster's sake. Each is
// proposed again until the state shows its effect, and does no harm twice.
type proposalTimes struct {
	tickAt  tube.Time // when a tick may next be proposed
	retryAt tube.Time // likewise for levels and evictions
	keysAt  tube.Time // and for keys
}

// proposeTick makes an entry of a timer only when it is due, so an idle cluster
// writes nothing.
func (r *Replica) proposeTick(now tube.Time) (next tube.Time) {
	alarm := r.engine.Queue().NextAlarm()
	if alarm == tube.Never {
		return tube.Never
	}
	if alarm -= tube.Time(r.ahead.Load()); max(alarm, r.proposalTimes.tickAt) <= now {
		r.proposer.Propose([]byte{entryTick})
		r.proposalTimes.tickAt = now + resendAfter
	}
	return max(alarm, r.proposalTimes.tickAt)
}

// proposeChanges raises the level, and evicts the clients of members that have gone silent.
func (r *Replica) proposeChanges(now tube.Time) (next tube.Time) {
	var entries [][]byte
	if level := r.commonLevel(); level > r.engine.Level() {
		entries = append(entries, codec.AppendNumbers(nil, entryLevel, uint64(level)))
	}
	for _, node := range r.absentMembers() {
		entries = append(entries, evictEntry(node, r.shared.epochOf(node)))
	}
	if len(entries) == 0 {
		return tube.Never
	}
	if r.proposalTimes.retryAt <= now {
		r.proposalTimes.retryAt = now + resendAfter
		for _, entry := range entries {
			r.proposer.Propose(entry)
		}
	}
	return r.proposalTimes.retryAt
}

// absentMembers returns, in order, those that may have clients but have gone silent.
func (r *Replica) absentMembers() (nodes []uint64) {
	for node, m := range r.shared.members {
		if m.incarnation != 0 && !slices.Contains(r.status.Present, node) {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return nodes
}
