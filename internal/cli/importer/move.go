package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"beanpole/internal/cli/client"
)

// A stuckError is a reason why a tube's jobs cannot be moved, other than a server's refusal.
type stuckError struct{ error }

// A stuckTubesError ends a pass that has left out some tubes, and lost no connection.
type stuckTubesError struct{ error }

func (e stuckTubesError) Unwrap() error { return e.error }

func isStuck(err error) bool { return client.IsRefusal(err) || errors.As(err, new(stuckError)) }

// maxNamed is how many stuck tubes an error names.
const maxNamed = 10

// pass visits each of the source's tubes once. One that is stuck does not hold up the others.
func (im *Importer) pass(ctx context.Context) error {
	tubes, err := im.source.Standard.ListTubes()
	if err != nil {
		return atSource(err)
	}
	var stuck []error
	for _, name := range tubes {
		name = client.Stats{"name": name}.Text("name") // beanstalkd 1.13 may quote it
		if ctx.Err() != nil {
			break
		}
		switch err := im.moveTube(ctx, name); {
		case err == nil:
		case !isStuck(err):
			return fmt.Errorf("tube %s: %w", name, err)
		case len(stuck) < maxNamed:
			stuck = append(stuck, fmt.Errorf("tube %s: %w", name, err))
		}
	}
	if stuck != nil {
		return stuckTubesError{errors.Join(stuck...)}
	}
	return nil
}

// moveTube moves no more jobs than wait at its start, so that a busy tube starves no other.
func (im *Importer) moveTube(ctx context.Context, tube string) (err error) {
	stats, err := im.source.StatsTube(tube)
	if client.IsNotFound(err) {
		return nil
	} else if err != nil {
		return atSource(err)
	}
	if err := im.carryPause(tube, operatorsPause(stats)); err != nil {
		return err
	}
	if waiting(stats) == 0 && stats.Number("pause") != leaseSeconds { // which a killed import may have left
		return nil
	}
	limit, err := im.target.enter(tube)
	if err != nil {
		return err
	}
	if err := im.source.Use(tube); err != nil {
		return atSource(err)
	}
	if err := im.source.checkUnordered(tube); err != nil {
		return atSource(err)
	}
	l := &lease{source: im.source, tube: tube}
	defer func() { err = cmp.Or(err, atSource(l.end())) }()
	for _, state := range states {
		if stats, err = im.source.StatsTube(tube); err != nil {
			return atSource(err)
		}
		for left := int(count(stats, state)); left > 0 && ctx.Err() == nil; {
			tried, err := im.moveBatch(l, state, min(left, limit))
			if err != nil {
				return err
			}
			if left -= tried; tried == 0 {
				break
			}
		}
	}
	return nil
}

// carryPause pauses a tube at the target, but only once, so that an operator can resume it.
func (im *Importer) carryPause(tube string, seconds uint64) error {
	if seconds <= 1 || im.carried[tube] {
		return nil
	}
	if err := im.target.pauseAtLeast(tube, seconds); err != nil {
		return err
	}
	if im.carried == nil {
		im.carried = map[string]bool{}
	}
	im.carried[tube] = true
	im.Notice(fmt.Sprintf("tube %s is paused on the old server, and now on the new one too", tube))
	return nil
}

// moveBatch returns how many jobs it has tried to move.
func (im *Importer) moveBatch(l *lease, state string, limit int) (tried int, err error) {
	if err := l.renew(); err != nil {
		return 0, atSource(err)
	}
	batch, err := im.source.next(l.tube, state, limit)
	if err != nil || len(batch) == 0 {
		return 0, atSource(err)
	}
	var ids []uint64
	var storeErr error
	leaseErr := l.during(func() { ids, storeErr = im.target.store(batch) })

	var originals, copies []uint64
	for i, id := range ids {
		if id != 0 {
			originals, copies = append(originals, batch[i].ID), append(copies, id)
		}
	}
	missing, err := im.source.DeleteAll(originals)
	if err != nil {
		return 0, fmt.Errorf("%w\nup to %d jobs are now on both servers", atSource(err), len(originals))
	}
	im.Moved += len(originals) - len(missing)
	im.Progress(im.Moved)
	if storeErr != nil && !isStuck(storeErr) {
		return 0, fmt.Errorf("%w\nup to %d jobs may now be on both servers", storeErr, len(batch)-len(originals)+len(missing))
	}
	// A pause does not stop a delete or a reserve-job. The job is then that client's, not ours.
	for i, original := range missing {
		missing[i] = copies[slices.Index(originals, original)]
	}
	taken, err := im.target.DeleteAll(missing)
	for _, id := range taken {
		im.Notice(fmt.Sprintf("job %d has reached a worker here, although a client of the old server took or deleted it meanwhile", id))
	}
	return len(batch), cmp.Or(err, atSource(leaseErr), storeErr)
}
