package cluster

import (
	"errors"
	"fmt"
	"math"

	"beanpole/internal/cluster/store"
)

// tidy sees to the body files until the node stops. It runs on a goroutine of its own, so that
// it delays neither an entry nor a snapshot.
func (a *applier) tidy(keeper BodyKeeper) error {
	sn := a.snapshots
	for more := false; a.ctx.Err() == nil && (more || sn.goroutines.sleep(a.ctx, sn.config.Timing.Retry/4)); {
		var err error
		// A full disk has room again once more jobs have gone.
		if more, err = keeper.Tidy(a.applied.Load(), sn.spareDisk()); err != nil && !errors.Is(err, store.ErrFull) {
			return fmt.Errorf("cannot tidy the files of bodies: %w", err)
		}
	}
	return nil
}

// spareDisk returns a quarter of the room that the state could still take on this disk.
func (sn *snapshotter) spareDisk() int64 {
	capacity := sn.budget.capacity.Load()
	if capacity == 0 {
		return math.MaxInt64 / 2
	}
	return max(0, share(capacity, stateShare)-sn.machine.Size()) / 2
}
