package cluster

import (
	"errors"

	"beanpole/internal/cluster/store"
)

// Another program can fill a disk whatever the budget says. The node then waits
// for room, and to the others it looks like a node with a very slow disk.

// awaitRoom returns once a write will fit. It runs on the writer's goroutine.
func (l *loop) awaitRoom(w write) error {
	err := l.store.MakeRoom(w.message.GetEntries())
	if !errors.Is(err, store.ErrFull) {
		return err
	}
	l.config.Log.Error().Err(err).Msg("pausing this node: its disk is full; it goes on once there is room")
	for errors.Is(err, store.ErrFull) && l.sleep(l.ctx, heartbeatTicks*l.config.Timing.Tick) {
		if err = l.compact(); err == nil { // a new snapshot frees the room of the last one
			err = l.store.MakeRoom(w.message.GetEntries())
		}
	}
	if err == nil {
		l.config.Log.Info().Msg("resuming this node: its disk has room again")
	}
	return err
}

// postponeSnapshot follows a snapshot that did not fit. The log goes on meanwhile,
// since its entries may shrink the state. It runs on the snapshot's goroutine.
func (a *applier) postponeSnapshot(err error) {
	a.node.config.Log.Warn().Err(err).Msg("postponing a snapshot: the disk has no room for it; deleting jobs will make it smaller")
	a.awaitsRetry.Store(true)
	a.snapshotDone()
	a.node.sleep(a.ctx, 3*a.node.config.Timing.Retry)
	a.work.add(batch{retry: true})
}
