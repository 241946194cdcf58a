package journal

import (
	"sync"
	"sync/atomic"
	"time"

	"beanpole/tube"
	"beanpole/wal"
)

type syncs struct {
	running *runningSync
	began   tube.Time // of the last one

	// Syncs are numbered from 1. A reply is waiting for the one that is wanted.
	begun, ended, wanted uint64

	syncCount atomic.Uint64
	syncTime  atomic.Int64
}

type runningSync struct {
	work   *wal.Sync
	result func() error // runs the work, or waits for whoever does
	done   atomic.Bool

	idLimit uint64 // that it makes durable
}

// Commit does a bounded amount of compaction and writes the changes so far. Once
// it has returned nil, the replies that depend on those changes may be sent.
// After an error the journal is unusable.
func (j *Journal) Commit() error {
	if j.running != nil && j.running.done.Load() {
		j.endSync()
	}
	j.compact()
	j.supply()
	j.beginFetches()
	switch {
	case j.ids.newest > j.ids.synced: // the disk is far behind, or was full at the start
		return j.syncNow()
	case j.syncDue() > j.scheduler.Now():
	case j.config.SyncInterval == 0:
		// The sync appends a mark, which need not be flushed until the next records are.
		return j.syncNow()
	default:
		running := j.beginSync()
		j.config.Background(func() {
			_ = running.result() // endSync collects it
			running.done.Store(true)
		})
	}
	return j.log.Flush()
}

// AwaitSync follows a put. It returns the number of the sync that the reply must wait
// for, which begins as soon as the one before it has ended.
func (j *Journal) AwaitSync() uint64 {
	if !j.config.SyncPuts {
		return 0
	}
	if j.wanted = j.begun; j.log.Unsynced() {
		j.wanted++
	}
	return j.wanted
}

// Synced returns the number of the last sync that has ended. Like all changes, that
// counts only once the next Commit has returned nil.
func (j *Journal) Synced() uint64 { return j.ended }

// SyncAwaited waits for the syncs that AwaitSync has named.
func (j *Journal) SyncAwaited() {
	if j.wanted > j.ended {
		_ = j.syncNow() // the log keeps its error
	}
}

// SyncHasRoom reports whether the next Commit will wait for a sync, and has so
// little to write that more records would hardly make that sync longer.
func (j *Journal) SyncHasRoom() bool {
	const small = 64 << 10
	return j.config.SyncInterval == 0 && j.appended > 0 && j.appended < small
}

// NextCommit returns when Deliver or Commit has work to do even if nothing changes.
func (j *Journal) NextCommit() tube.Time {
	if j.unfinished && !j.log.Lingering() || j.canDeliver() || j.canBeginFetch() {
		return 0
	}
	next := min(j.syncDue(), j.probeDue())
	if j.pausedUntil > j.scheduler.Now() {
		next = min(next, j.pausedUntil)
	}
	return next
}

func (j *Journal) syncDue() tube.Time {
	switch interval := j.config.SyncInterval; {
	case j.running != nil:
		return tube.Never
	case j.log.Lingering(), j.wanted > j.begun, j.ids.written > j.ids.synced:
		return 0
	case interval == SyncNever && j.log.Rolled():
		// Even with SyncNever, full segments are synced, since a hole in one would lose
		// all later segments too.
		return 0
	case interval != SyncNever && j.log.Unsynced():
		return j.began + tube.Time(interval)
	}
	return tube.Never
}

func (j *Journal) beginSync() *runningSync {
	work := j.log.BeginSync()
	j.running = &runningSync{work: work, result: sync.OnceValue(func() error { return j.timed(work) }), idLimit: j.ids.written}
	j.began = j.scheduler.Now()
	j.begun++
	return j.running
}

// endSync waits for the running sync, if any. The log keeps its error.
func (j *Journal) endSync() {
	if running := j.running; running != nil {
		j.running, j.ended, j.ids.synced = nil, j.begun, running.idLimit
		_ = j.log.EndSync(running.work, running.result())
	}
}

func (j *Journal) syncNow() error {
	j.endSync()
	work := j.log.BeginSync()
	j.begun++
	j.ended, j.ids.synced = j.begun, j.ids.written
	return j.log.EndSync(work, j.timed(work))
}

// timed runs a sync, on any goroutine, and counts it.
func (j *Journal) timed(work *wal.Sync) error {
	start := time.Now()
	err := work.Run()
	j.syncTime.Add(int64(time.Since(start)))
	j.syncCount.Add(1)
	return err
}

// Close syncs all changes, and closes the log.
func (j *Journal) Close() error {
	j.endSync()
	j.returnIDs()
	return j.log.Close()
}
