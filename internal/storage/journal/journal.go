// Package journal keeps a scheduler's state in a write-ahead log.
//
// The scheduler tells the recorder of each change, and the ledger follows which records are
// still needed. The Syncer makes the records durable. The compactor reads the scheduler, and
// copies what is needed out of the oldest segment. The budget keeps the room for that, and
// by it the Admission decides which commands may run. Only the compactor ever asks the
// scheduler anything, and never while the scheduler runs.
package journal

import (
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/bodies"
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
	// With zero, Commit itself syncs, unless it has only reservations that a restart can do without.
	SyncInterval time.Duration
	// SyncPuts has a sync begin at once for each put, whose reply waits for it.
	SyncPuts bool
	// Background must arrange for run to be called, and for Commit to be called soon
	// after run returns.
	Background func(run func())
	Log        zerolog.Logger

	// BodyCache bounds the bytes of the bodies in memory. Zero keeps them all there.
	BodyCache int64
	// Reads says how the others are read. The journal is its Disk.
	Reads bodies.Config

	idsAhead uint64 // lower in tests
}

// A Journal is the log of one scheduler, and is used on its goroutine.
type Journal struct {
	Admission *Admission
	Syncer    *Syncer

	log       *wal.Log
	ledger    *ledger
	recorder  *recorder
	compactor *compactor
}

func newJournal(config Config, log *wal.Log, l *ledger, store *bodies.Store) *Journal {
	l.beginAt(log)
	b := &budget{log: log, ledger: l, segmentSize: config.SegmentSize}
	s := &Syncer{log: log, interval: config.SyncInterval, forPuts: config.SyncPuts, background: config.Background}
	r := newRecorder(log, l, b, s, newIDLimit(config, s), config.Log)
	c := &compactor{log: log, ledger: l, budget: b, recorder: r, syncer: s, source: source{store: store, log: config.Log}}
	return &Journal{Admission: newAdmission(c, config.Log), Syncer: s, log: log, ledger: l, recorder: r, compactor: c}
}

// start joins the journal to the scheduler whose state it holds.
func (j *Journal) start(config Config, scheduler *tube.Scheduler) error {
	j.compactor.jobs, j.compactor.source.jobs = scheduler, scheduler
	j.ledger.lastID = max(j.ledger.lastID, scheduler.LastID())
	config.Reads.Disk, config.Reads.Log = bodyFiles{config.Dir, j.log, j.ledger}, config.Log
	j.compactor.source.store.Attach(scheduler, config.Reads)
	j.Admission.writeDeferred()
	// This spares the first put a sync that all clients would wait for.
	if j.log.MakeRoom(maxIDRecord, false) == nil && j.recorder.useID(j.ledger.lastID) {
		return j.Syncer.now()
	}
	return j.log.Flush()
}

// Commit does a bounded amount of compaction and writes the changes so far. Once
// it has returned nil, the replies that depend on those changes may be sent.
// After an error the journal is unusable.
func (j *Journal) Commit(now tube.Time) error {
	j.Syncer.collect()
	j.Admission.writeDeferred()
	j.compactor.step(j.recorder.takeAppended())
	if j.recorder.ids.isOverrun() { // the disk is far behind, or was full at the start
		return j.Syncer.now()
	}
	return j.Syncer.commit(now)
}

// NextCommit returns when Commit has work to do even if nothing changes.
func (j *Journal) NextCommit() tube.Time { return min(j.compactor.nextStep(), j.Syncer.due()) }

// SyncHasRoom reports whether the next Commit will wait for a sync, and has so
// little to write that more records would hardly make that sync longer.
func (j *Journal) SyncHasRoom() bool {
	const small = 64 << 10
	return j.Syncer.interval == 0 && j.Syncer.essential && j.recorder.appended < small
}

// Segment returns the number of the segment that a receipt is for.
func (j *Journal) Segment(r tube.Receipt) uint64 { return j.ledger.number(r) }

// SetSkew tells how far the wall clock has been stepped ahead of the
// scheduler's. Times on disk follow the wall clock.
func (j *Journal) SetSkew(skew tube.Time) { j.recorder.skew = skew }

// Close syncs all changes, and closes the log.
func (j *Journal) Close() error {
	j.Syncer.wait()
	j.Admission.writeDeferred()
	j.recorder.returnIDs()
	return j.log.Close()
}

// Stats describes the log.
type Stats struct {
	Oldest, Newest    uint64 // segments
	Written, Migrated uint64 // records since the start; the second by compaction
	Bytes             int64  // in segments
	Live              int64  // of those, what a restart needs

	Syncs    uint64
	SyncTime time.Duration // in all
}

// Stats returns the log's counters.
func (j *Journal) Stats() Stats {
	oldest, newest := j.log.Segments()
	size, _ := j.log.Size()
	return Stats{
		Oldest: min(oldest, newest), Newest: newest, Written: j.recorder.written, Migrated: j.compactor.migrated,
		Bytes: size, Live: j.ledger.live,
		Syncs: j.Syncer.count.Load(), SyncTime: time.Duration(j.Syncer.time.Load()),
	}
}

// AddCounts carries the counters of an earlier journal on.
func (j *Journal) AddCounts(written, migrated uint64) {
	j.recorder.written += written
	j.compactor.migrated += migrated
}
