package replica

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"beanpole/internal/cluster"
	"beanpole/tube"
)

// Machine returns the replica as a cluster's node drives it, from goroutines of
// its own. The loop must be running for as long as it is used.
// It is a cluster.BodyKeeper if the loop is a BodyLoop.
func (r *Replica) Machine() cluster.Machine {
	loop, ok := r.loop.(BodyLoop)
	if !ok {
		return machine{r: r}
	}
	k := &keeper{loop: loop, upkeep: upkeep{stuck: map[uint32]tube.Time{}}}
	k.machine = machine{r, k}
	return k
}

type machine struct {
	r      *Replica
	keeper *keeper // may be nil
}

func (m machine) Now() int64 { return int64(m.r.Time()) }

func (m machine) Level() int { return int(m.r.level.Load()) }

func (m machine) Size() int64 { return m.r.size.Load() }

func (m machine) Note() string {
	if m.r.rulesNotInForce.Load() {
		return rulesNote
	}
	return ""
}

func (m machine) Observe(status cluster.Status) { m.r.loop.Post(func() { m.r.observe(status) }) }

func (m machine) Apply(entries []cluster.Entry) error {
	var err error
	stopped := m.onLoop(func() {
		for i := 0; i < len(entries) && err == nil; i++ {
			if err = m.r.apply(entries[i]); err != nil {
				err = fmt.Errorf("entry %d: %w", entries[i].Index, err)
			}
		}
		m.keeper.followLevel(m.r.engine)
		m.r.size.Store(m.stateSize())
		m.r.catchUpClock()
	})
	return errors.Join(stopped, err)
}

func (m machine) onLoop(f func()) error { return m.r.loop.Call(context.Background(), f) }

// catchUpClock sees to it that this node would not stamp a time that has passed.
func (r *Replica) catchUpClock() {
	if behind := r.engine.Queue().Now() - r.Time(); behind > 0 {
		r.ahead.Add(int64(behind))
	}
}

// Leave closes this node's clients for good, and waits until the cluster has freed
// their jobs or the context ends. It is called from outside the loop.
func (r *Replica) Leave(ctx context.Context) {
	for left := false; r.loop.Call(ctx, func() { left = r.askToLeave() }) == nil && !left; {
		time.Sleep(20 * time.Millisecond)
	}
}

func (r *Replica) askToLeave() (left bool) {
	if !r.leaving {
		r.leaving = true
		r.dropClients("this node is stopping")
	}
	self := r.shared.members[r.status.ID]
	if self == nil || self.incarnation == 0 || r.status.CutOff {
		return true
	}
	r.proposer.Propose(evictEntry(r.status.ID, self.epoch))
	return false
}

// Digest returns a hash of the shared state, which is the same on all nodes that
// have applied the same entries. It reads every job.
func (r *Replica) Digest() uint64 {
	hash := fnv.New64a()
	fmt.Fprintln(hash, r.engine.Digest(), r.shared.lastEpoch, r.shared.rules) // a map is printed in order
	for _, node := range slices.Sorted(maps.Keys(r.shared.members)) {
		m := r.shared.members[node]
		fmt.Fprintln(hash, node, m.name, m.incarnation, m.epoch, m.nextBatch)
		for _, conn := range slices.Sorted(maps.Keys(m.sessions)) {
			fmt.Fprintln(hash, conn, m.sessions[conn].Client())
		}
	}
	return hash.Sum64()
}
