package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/replica"
	"beanpole/internal/engine"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
)

// These engines have no host, since no client asks them anything.

// Seed writes a single server's log as a cluster's first snapshot.
func Seed(ctx context.Context, from journal.Config, w io.Writer) error {
	e := engine.New(nil, engine.FirstLevel, 0)
	if err := e.Recover(nil, func(scheduling tube.Config, store *bodies.Store) (*tube.Scheduler, error) {
		log, scheduler, err := journal.Open(ctx, from, tube.Time(time.Now().UnixNano()), scheduling, store)
		if err != nil {
			return nil, err
		}
		if lost := store.Stats().Damaged; lost > 0 {
			err = fmt.Errorf("%d of the jobs have lost their bodies to damage: delete those on the single server first", lost)
		}
		return scheduler, errors.Join(err, log.Close())
	}); err != nil {
		return err
	}
	write, err := replica.Offline(e).Snapshot()
	if err != nil {
		return err
	}
	return write(w)
}

// Export writes what replay gives to a machine as a single server's log, in an
// empty directory.
func Export(replay func(cluster.Machine) error, to journal.Config) error {
	e := engine.New(nil, engine.FirstLevel, 0)
	if err := replay(replica.Offline(e)); err != nil {
		return err
	}
	w, err := journal.NewWriter(to.Dir, to.SegmentSize)
	if err != nil {
		return err
	}
	state := e.Export()
	w.StoreAll(state.Scheduler(), state.Bodies(), 0, journal.Config{})
	return w.Close()
}
