// Package journal keeps a scheduler's state in a write-ahead log: it encodes
// changes, replays them, decides when to sync, compacts, and decides which
// commands may still run when the disk is full.
package journal

import (
	"slices"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/codec"
	"beanpole/tube"
	"beanpole/wal"
)

// SyncNever is the interval of a journal that leaves syncing to the system.
const SyncNever time.Duration = -1

// Config describes a journal.
type Config struct {
	Dir         wal.Dir
	SegmentSize int64
	// SyncInterval is the longest that a change waits for its sync to begin.
	// With zero, Commit itself syncs.
	SyncInterval time.Duration
	// SyncPuts has a sync begin at once for each put, whose reply waits for it.
	SyncPuts bool
	// BodyCache bounds the bytes of the bodies in memory. Zero keeps them all there.
	BodyCache int64
	// MayRead is asked before a read of bodies begins. It may be nil.
	MayRead func() bool
	// Background must arrange for run to be called, and for Deliver and Commit to be
	// called soon after run returns.
	Background func(run func())
	Log        zerolog.Logger

	idsAhead uint64 // lower in tests
}

// A Journal is the tube.Journal of one scheduler, and is used on its goroutine.
type Journal struct {
	config    Config
	log       *wal.Log
	scheduler *tube.Scheduler
	head      []byte    // the record being encoded
	skew      tube.Time // the wall clock less the scheduler's
	altered   tube.Job  // what withWait last returned

	liveRecords
	compaction
	admission
	syncs
	ids idLimit
	fetches
	damage
	resuming bool // the scheduler's deferred work has a fetch under way

	written, migrated uint64
}

// Stats describes the log.
type Stats struct {
	Oldest, Newest    uint64 // segments
	Written, Migrated uint64 // records since the start; the second by compaction
	Bytes             int64  // in segments
	Live              int64  // of those, what a restart needs

	Syncs    uint64
	SyncTime time.Duration // in all

	Cache            tube.BodyCacheStats
	Reads, ReadBytes uint64 // of bodies
	Damaged          uint64 // bodies that were found unreadable
}

// Stats returns the log's counters.
func (j *Journal) Stats() Stats {
	oldest, newest := j.log.Segments()
	size, _ := j.log.Size()
	return Stats{
		Oldest: min(oldest, newest), Newest: newest, Written: j.written, Migrated: j.migrated, Bytes: size, Live: j.live,
		Syncs: j.syncCount.Load(), SyncTime: time.Duration(j.syncTime.Load()),
		Cache: j.scheduler.BodyCache().Stats(), Reads: j.readCount, ReadBytes: j.readBytes, Damaged: j.damageCount,
	}
}

// Segment returns the number of the segment that a receipt is for.
func (j *Journal) Segment(r tube.Receipt) uint64 { return j.number(r) }

// SetSkew tells how far the wall clock has been stepped ahead of the
// scheduler's. Times on disk follow the wall clock.
func (j *Journal) SetSkew(skew tube.Time) { j.skew = skew }

func (j *Journal) append(body []byte) tube.Receipt {
	segment, size := j.log.Append(j.head, body)
	j.written++
	j.appended += int64(size)
	_, end := j.log.Size()
	return receipt(segment, end-int64(size), size)
}

// Store records a whole job.
func (j *Journal) Store(job *tube.Job) tube.Receipt {
	if job.Receipt.Size == 0 {
		j.useID(job.ID)
	}
	j.head = appendJob(j.head[:0], j.storable(job), j.skew)
	stored := j.append(job.Body)
	j.forget(job.Receipt)
	j.keepJob(job.ID, stored)
	return stored
}

// Update records a job's status.
func (j *Journal) Update(job *tube.Job) tube.Receipt {
	job = j.storable(job)
	j.head = appendStatus(j.head[:0], kindStatus, job, j.skew)
	j.append(nil)
	return j.amend(job)
}

// Move records a job's status, tube and origin.
func (j *Journal) Move(job *tube.Job) tube.Receipt {
	job = j.storable(job)
	j.head = appendHome(appendStatus(j.head[:0], kindMove, job, j.skew), job)
	j.append(nil)
	return j.amend(job)
}

// Delete records that a job is gone.
func (j *Journal) Delete(id uint64, stored tube.Receipt) {
	j.head = codec.AppendNumbers(append(j.head[:0], kindDelete), id)
	j.append(nil)
	j.forget(stored)
}

// Pause records the start or the end of a tube's pause.
func (j *Journal) Pause(name string, length uint32, until tube.Time) {
	key := noteKey{kindPause, name}
	old, paused := j.notes[key]
	j.forgetNote(key)
	if length == 0 && (!paused || old.until <= j.scheduler.Now()) {
		return // a restart would find the tube unpaused without a record too
	}
	j.head = codec.AppendBytes(codec.AppendNumbers(append(j.head[:0], kindPause), uint64(length), uint64(until+j.skew)), name)
	if stored := j.append(nil); length > 0 {
		j.keepNote(key, note{slices.Clone(j.head), stored, until})
	}
}

// Schedule records a schedule's last run, whose time is the wall clock's already.
func (j *Journal) Schedule(name string, state tube.Schedule) {
	key := noteKey{kindSchedule, name}
	j.forgetNote(key)
	j.head = codec.AppendBytes(codec.AppendNumbers(append(j.head[:0], kindSchedule), uint64(state.Last), state.Job, uint64(state.Version)), name)
	if stored := j.append(nil); state.Last != 0 {
		j.keepNote(key, note{slices.Clone(j.head), stored, tube.Never})
	}
}
