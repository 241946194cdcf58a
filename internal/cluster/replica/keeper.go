package replica

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/cluster/store"
	"beanpole/internal/engine"
	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

// A BodyLoop is a Loop that runs the engine's store of bodies, so that not all need be in memory.
type BodyLoop interface {
	// BodyCache returns how many bytes of bodies should be in memory, or zero for all.
	BodyCache() int64
	// MayHold is that of bodies.Config.
	MayHold(bytes int64) bool
}

// A keeper has a node's bodies in files, from store.BodyFilesLevel on.
//
// A new body is only in the log and in memory. A snapshot puts those of the jobs that are still
// there into files (save), and then they may leave memory. A file goes when its jobs have (tidy.go),
// even if the last snapshot still has them: the log has their ends.
type keeper struct {
	machine
	loop BodyLoop
	lent cluster.Bodies

	ledger atomic.Pointer[ledger] // that of the engine's state; nil while all bodies are in memory

	mu     sync.Mutex
	mended []uint64 // jobs whose bodies had to come from another node

	upkeep upkeep
}

func (k *keeper) KeepBodies(lent cluster.Bodies) { k.lent = lent }

func (k *keeper) keepsAt(level engine.Level) bool {
	return k != nil && k.lent.Files != nil && level >= store.BodyFilesLevel
}

// current returns the ledger, and allows for nil.
func (k *keeper) current() *ledger {
	if k == nil {
		return nil
	}
	return k.ledger.Load()
}

// followLevel begins to keep bodies once the level has risen. It runs on the loop.
func (k *keeper) followLevel(e *engine.Engine) {
	if k.keepsAt(e.Level()) && k.current() == nil {
		l := k.newLedger(e.Export())
		l.store.SavedBefore(1) // the cache gets its limit when they have been saved
		k.ledger.Store(l)
	}
}

func (k *keeper) newLedger(state *engine.Restored) *ledger {
	l := newLedger(state)
	l.store.Attach(l.scheduler, bodies.Config{
		Disk: bodyDisk{k}, MayHold: k.loop.MayHold, Log: k.r.log,
		Background: func(run func()) {
			k.lent.Go(func() {
				run()
				k.r.loop.Post(func() {})
			})
		},
	})
	return l
}

// findBodies returns the ledger of a state that has not been installed yet, or nil if it needs none.
func (k *keeper) findBodies(state *engine.Restored) (*ledger, error) {
	if !k.keepsAt(state.Level()) || state.Bodies().Count() > 0 {
		return nil, nil
	}
	l := k.newLedger(state)
	l.savedBefore(l.scheduler.LastID()+1, k.loop.BodyCache())
	unread, _ := l.adoptNew(k.lent.Files, func(f func()) error { f(); return nil })
	if unread != nil && k.lent.Fetch == nil {
		return nil, unread
	}
	for _, job := range l.scheduler.Scan(0) {
		if job.Receipt.File == 0 {
			l.wanted = append(l.wanted, job.ID)
		}
	}
	if k.loop.BodyCache() == 0 {
		k.loadAll(l)
	}
	return l, nil
}

// loadAll is for a cache without a limit. What it cannot read is fetched when it is needed.
func (k *keeper) loadAll(l *ledger) {
	for _, f := range k.lent.Files.Files() {
		records, _ := k.lent.Files.Index(f.Number)
		records = slices.DeleteFunc(records, func(r bodyfiles.Record) bool {
			job := l.scheduler.Describe(r.ID)
			return job == nil || placeOf(job) != r
		})
		k.lent.Files.Read(records, func(i int, body []byte, err error) {
			if err == nil {
				l.store.Add(records[i].ID, body, 0)
			}
		})
	}
}

func (l *ledger) savedBefore(id uint64, cache int64) {
	if l.store.SavedBefore(id); l.store.Stats().Limit != cache {
		l.store.SetLimit(cache)
	}
}

// beginSave runs on the loop as a snapshot begins. It returns the work that must be done before
// that snapshot counts.
func (k *keeper) beginSave() (save func() error) {
	l := k.current()
	if l == nil {
		return func() error { return nil }
	}
	ids, next := l.store.Unsaved(), l.scheduler.LastID()+1
	return func() error {
		slices.Sort(ids)
		// An earlier try may have saved some.
		if _, err := k.write(l, ids, func(job *tube.Job) bool { return job.Receipt.File == 0 }); err != nil {
			return err
		}
		if unread, err := l.adoptNew(k.lent.Files, k.onLoop); err != nil || unread != nil {
			return err // they are durable, and stay in memory until their places are known
		}
		return k.onLoop(func() { l.savedBefore(next, k.loop.BodyCache()) })
	}
}

// write puts the bodies of some jobs into new files, and returns those that it could not get.
func (k *keeper) write(l *ledger, ids []uint64, wants func(*tube.Job) bool) (failed []uint64, err error) {
	w, batch := k.lent.Files.NewWriter(), newCopyBatch(len(ids))
	for full := false; len(ids) > 0 && !full; {
		if err = k.onLoop(func() { ids = l.take(batch, ids, wants) }); err != nil {
			break
		}
		copies := batch.copies
		for i, body := range k.readAnywhere(copies) {
			if body.State == cluster.BodyFound {
				full = w.Add(copies[i].ID, body.Bytes) != nil
			} else if body.State != cluster.BodyGone {
				failed = append(failed, copies[i].ID)
			}
		}
	}
	if closeErr := w.Close(); closeErr != nil {
		err = errors.Join(err, store.DiskError(closeErr))
	}
	return failed, err
}

func (k *keeper) Referred(state io.Reader) (refs []bodyfiles.Ref, err error) {
	from := bufio.NewReader(state)
	if err = gob.NewDecoder(from).Decode(new(image)); err == nil {
		err = tube.AbsentBodies(from, func(id uint64, size uint32) { refs = append(refs, bodyfiles.Ref{ID: id, Size: size}) })
	}
	slices.SortFunc(refs, func(a, b bodyfiles.Ref) int { return cmp.Compare(a.ID, b.ID) })
	return refs, err
}
