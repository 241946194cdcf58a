package journal

import (
	"sync"
	"sync/atomic"
	"time"

	"beanpole/tube"
	"beanpole/wal"
)

// reserveInterval takes the place of an interval of zero while only reservations are
// unsynced. A short job's reservation then shares the sync of its delete.
const reserveInterval = 50 * tube.Second / 1000

// A Syncer decides when a log is synced. It numbers the syncs from 1.
type Syncer struct {
	log        *wal.Log
	interval   time.Duration
	forPuts    bool
	background func(run func())

	running *runningSync
	began   tube.Time // of the last one that was due
	// essential tells of an unsynced record other than those of a tube.ReserveJournal's Reserve.
	essential bool

	begun, ended, requested uint64

	count atomic.Uint64
	time  atomic.Int64
}

type runningSync struct {
	work   *wal.Sync
	result func() error // runs the work, or waits for whoever does
	done   atomic.Bool
}

// AfterPut returns the number of the sync that a put's reply must wait for.
func (s *Syncer) AfterPut() uint64 {
	if !s.forPuts {
		return 0
	}
	return s.Request()
}

// Request returns the number of the sync that covers all records so far. It begins as
// soon as the one before it has ended.
func (s *Syncer) Request() uint64 {
	if s.requested = s.begun; s.log.Unsynced() {
		s.requested++
	}
	return s.requested
}

// Ended returns the number of the last sync that has ended. Like all changes, that
// counts only once the next Commit has returned nil.
func (s *Syncer) Ended() uint64 { return s.ended }

// WaitForPuts waits for the syncs that Request has named.
func (s *Syncer) WaitForPuts() {
	if s.requested > s.ended {
		_ = s.now() // the log keeps its error
	}
}

// commit writes the log, and begins or does a sync if one is due.
func (s *Syncer) commit(now tube.Time) error {
	switch {
	case s.due() > now:
	case s.interval == 0:
		// The sync appends a mark, which need not be flushed until the next records are.
		s.began = now
		return s.now()
	default:
		work := s.begin()
		running := &runningSync{work: work, result: sync.OnceValue(func() error { return s.timed(work) })}
		s.running, s.began = running, now
		s.background(func() {
			_ = running.result() // wait collects it
			running.done.Store(true)
		})
	}
	return s.log.Flush()
}

func (s *Syncer) due() tube.Time {
	switch {
	case s.running != nil:
		return tube.Never
	case s.log.Lingering(), s.requested > s.begun, s.interval == 0 && s.essential:
		return 0
	case s.interval == SyncNever && s.log.Rolled():
		// Even with SyncNever, full segments are synced, since a hole in one would lose
		// all later segments too.
		return 0
	case s.interval == 0 && s.log.Unsynced():
		return s.began + reserveInterval
	case s.interval != SyncNever && s.log.Unsynced():
		return s.began + tube.Time(s.interval)
	}
	return tube.Never
}

// collect takes in the running sync if that has ended.
func (s *Syncer) collect() {
	if s.running != nil && s.running.done.Load() {
		s.wait()
	}
}

// wait waits for the running sync, if any. The log keeps its error.
func (s *Syncer) wait() {
	if running := s.running; running != nil {
		s.running, s.ended = nil, s.begun
		_ = s.log.EndSync(running.work, running.result())
	}
}

// now syncs all records so far, and waits for that.
func (s *Syncer) now() error {
	s.wait()
	work := s.begin()
	s.ended = s.begun
	return s.log.EndSync(work, s.timed(work))
}

func (s *Syncer) begin() *wal.Sync {
	s.begun++
	s.essential = false
	return s.log.BeginSync()
}

// timed runs a sync, on any goroutine, and counts it.
func (s *Syncer) timed(work *wal.Sync) error {
	start := time.Now()
	err := work.Run()
	s.time.Add(int64(time.Since(start)))
	s.count.Add(1)
	return err
}
