package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/cluster/replica"
	"beanpole/internal/engine"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
)

// These engines have no host, since no client asks them anything.

// Seed writes a single server's log as a cluster's first snapshot. If there are files, it
// puts the bodies there, and holds few of them in memory.
func Seed(ctx context.Context, from journal.Config, w io.Writer, files *bodyfiles.Set) error {
	level := engine.FirstLevel
	if from.BodyCache = 0; files != nil {
		level, from.BodyCache = engine.ThirdLevel, replica.OfflineCache
	}
	from.Reads.Background = func(run func()) { run() }
	e := engine.New(nil, level, 0)
	if err := e.Recover(nil, func(scheduling tube.Config, store *bodies.Store) (*tube.Scheduler, error) {
		log, scheduler, err := journal.Open(ctx, from, tube.Time(time.Now().UnixNano()), scheduling, store)
		if err != nil {
			return nil, err
		}
		if files != nil {
			err = copyBodies(ctx, scheduler, store, files)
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

// copyBodies goes by id, so that the files empty one after another as the jobs are done.
// The store knows of any body that could not be read.
func copyBodies(ctx context.Context, scheduler *tube.Scheduler, from *bodies.Store, to *bodyfiles.Set) error {
	ids := make([]uint64, 0, scheduler.JobCount())
	for _, job := range scheduler.Scan(0) {
		ids = append(ids, job.ID)
	}
	slices.Sort(ids)
	w := to.NewWriter()
	for _, id := range ids {
		if body, ok := from.WaitFor(id); ctx.Err() != nil || ok && w.Add(id, body) != nil {
			break
		}
	}
	from.SavedBefore(scheduler.LastID() + 1)
	return errors.Join(w.Close(), ctx.Err())
}

// Export writes what replay gives to a machine as a single server's log, in an
// empty directory. It counts the jobs whose bodies could not be read.
func Export(replay func(cluster.Machine) error, to journal.Config) (lost int, _ error) {
	e := engine.New(nil, engine.FirstLevel, 0)
	if err := replay(replica.Offline(e)); err != nil {
		return 0, err
	}
	w, err := journal.NewWriter(to.Dir, to.SegmentSize)
	if err != nil {
		return 0, err
	}
	state := e.Export()
	lost = w.StoreAll(state.Scheduler(), state.Bodies(), 0, journal.Config{})
	return lost, w.Close()
}
