// Package history remembers what has happened to jobs, and the jobs that have finished, in
// files of a bounded size. It decides nothing, and is no part of the queue's state.
//
// The event loop only copies events into a buffer. A timer's goroutine appends them to
// segments, in four lanes by how soon they may go and who reads them. No record is ever
// changed. A late report adds a new revision of its event, and what must leave the disk goes
// with its segment, once the rest of that has been appended again. Readers merge the copies of
// an event by its sequence number, so a crash in the middle of either does no harm.
//
// docs/contributing/log-format.md has the format.
package history

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"beanpole/tube"
	"beanpole/wal"
)

// A Retention says how long a tube's history is kept. The zero value keeps nothing.
type Retention struct {
	Events tube.Time // also the reasons, and the bodies of failures
	Bodies tube.Time // of the other finished jobs; never longer than Events
}

// DefaultRetention is for a history on disk, in a tube that does not set its own.
var DefaultRetention = Retention{Events: tube.Time(7 * 24 * time.Hour), Bodies: tube.Time(time.Hour)}

// ErrClosed is the error of a read after Close.
var ErrClosed = errors.New("the history is closed")

// Options are what a Store is opened with.
type Options struct {
	// Dir is a directory of the history's own, which exists. Without one, it is kept in memory.
	Dir wal.Dir
	// Limit bounds the bytes of its files.
	Limit int64
	// Retention is called from any goroutine, so it must read only what never changes.
	Retention func(tube string) Retention

	// Free, if set, returns the free space on the disk. The history shrinks to leave Margin of it.
	Free   func() (int64, error)
	Margin int64

	// WrittenAt, if set, returns when a file was last written. Otherwise that is taken to be now.
	WrittenAt func(name string) tube.Time

	// Warn, if set, is told of damage and of failed writes, at most once a minute, from any goroutine.
	Warn func(error)
	// Now, if set, replaces the wall clock.
	Now func() tube.Time
}

// A Store is safe for concurrent use. Only methods with a context, GiveWay and Close wait for the disk.
type Store struct {
	buffer buffer
	rules  atomic.Pointer[rules]
	faults faults
	files  files // guarded by turn, unless a field says otherwise
	writer writer

	turn      chan struct{} // a lock that can be waited for with a context
	eraseTurn chan struct{}
	closed    bool
	trimTimer *time.Timer
	trimAt    tube.Time // when that fires
	now       func() tube.Time

	stats   atomic.Pointer[figures]
	maxBody int64
}

// Open never fails: what cannot be read is left out, and what cannot be written is dropped.
func Open(o Options) *Store {
	s := &Store{
		turn: make(chan struct{}, 1), eraseTurn: make(chan struct{}, 1), now: o.Now,
		maxBody: min(o.Limit/4, 16<<20), // so that one job does not push out all others
	}
	if s.now == nil {
		s.now = func() tube.Time { return tube.Time(time.Now().UnixNano()) }
	}
	if o.WrittenAt == nil {
		o.WrittenAt = func(string) tube.Time { return s.now() }
	}
	s.faults.warn = o.Warn
	s.rules.Store(&rules{o.Retention})
	s.files.open(o, &s.faults, &s.rules)
	s.writer = writer{files: &s.files, waiting: map[uint64]note{}, sequence: uint64(s.now())}
	var position uint64
	for _, seg := range s.files.segments {
		s.writer.sequence, position = max(s.writer.sequence, seg.last), max(position, seg.position)
	}
	position = max(position, s.writer.loadState())
	s.buffer.open(o.Limit, position, s.writeInBackground)
	s.trimTimer = stoppedTimer(s.trim)
	s.turn <- struct{}{}
	s.trimAt = tube.Never
	s.unlock()
	return s
}

func stoppedTimer(f func()) *time.Timer {
	t := time.AfterFunc(time.Hour, f)
	t.Stop()
	return t
}

func acquire(ctx context.Context, turn chan struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// locked writes what was added so far, and then runs f with the files to itself.
func (s *Store) locked(ctx context.Context, f func() error) error {
	if err := acquire(ctx, s.turn); err != nil {
		return err
	}
	defer s.unlock()
	if s.closed {
		return ErrClosed
	}
	s.writer.write(s.buffer.take())
	return f()
}

// unlock also publishes the figures, and sets the timer for the next trim.
func (s *Store) unlock() {
	f := figures{bytes: s.files.used, memory: s.writer.memory() + s.files.memory(), evictions: s.files.evictions, oldest: tube.Never}
	due := tube.Never
	for _, seg := range s.files.segments {
		f.oldest, due = min(f.oldest, max(seg.oldest, s.files.evictedTo)), min(due, seg.due)
	}
	s.stats.Store(&f)
	switch {
	case due == tube.Never || s.closed:
		s.trimTimer.Stop()
	case due != s.trimAt:
		// Timers follow the monotonic clock, which may part from the wall clock.
		s.trimTimer.Reset(min(time.Duration(due-s.now()), time.Hour))
	}
	s.trimAt = due
	<-s.turn
}

func (s *Store) writeInBackground() {
	_ = s.locked(context.Background(), func() error { // which fails only after Close
		s.files.replan()
		s.files.makeRoom(0)
		if s.buffer.shrink() {
			s.writer.shrink()
		}
		return nil
	})
}

// trim sees to one segment at a time, so that events are written in between.
func (s *Store) trim() {
	_ = s.locked(context.Background(), func() error { // which fails only after Close
		s.files.trimOne(s.now())
		s.trimAt = tube.Never
		return nil
	})
}

// Flush writes what was added so far. Every read does that first.
func (s *Store) Flush(ctx context.Context) error {
	return s.locked(ctx, func() error { return nil })
}

// Close writes and syncs all that was added. Later events are ignored, and reads fail.
func (s *Store) Close() error {
	s.buffer.close()
	return s.locked(context.Background(), func() error {
		s.closed = true
		err := s.writer.saveState(s.writer.waitingReports())
		for _, seg := range s.files.segments {
			err = errors.Join(err, s.files.seal(seg))
		}
		return errors.Join(err, s.files.syncer.sync())
	})
}

// SetRetention replaces Options.Retention, also for the events so far.
func (s *Store) SetRetention(retention func(tube string) Retention) {
	s.rules.Store(&rules{retention})
	s.buffer.wake()
}

// Allow has the history make do with fewer bytes than its limit. It shrinks in the background.
func (s *Store) Allow(bytes int64) {
	if bytes = max(0, bytes); s.files.allowed.Swap(bytes) != bytes && s.stats.Load().bytes > bytes {
		s.buffer.wake()
	}
}

// GiveWay removes files at once, until it has freed some bytes or is empty. It is for a full disk.
func (s *Store) GiveWay(bytes int64) (freed int64) {
	s.turn <- struct{}{}
	defer s.unlock()
	before := s.files.used
	if !s.closed {
		s.files.evictTo(before - bytes)
	}
	return before - s.files.used
}

// figures are what can be asked without waiting for the disk.
type figures struct {
	bytes, memory int64
	oldest        tube.Time
	evictions     uint64
}

// Memory returns the bytes of the buffers, and of the files if those are in memory.
func (s *Store) Memory() int64 { return s.buffer.memory() + s.stats.Load().memory }

// Stats describes a history.
type Stats struct {
	Bytes, Limit int64
	// Reach is the age of the oldest event, or of the last that was evicted if that is less.
	Reach tube.Time
	// Evictions counts the files that have gone early, for want of room.
	Evictions uint64
	// Dropped counts the events and reports that were not written.
	Dropped uint64
	// Errors counts the failed operations on files, and the damage that was found.
	Errors uint64
}

// Stats returns the history's figures as of its last write.
func (s *Store) Stats() Stats {
	f, now := s.stats.Load(), s.now()
	return Stats{
		Bytes: f.bytes, Limit: s.files.limit, Reach: now - min(now, f.oldest), Evictions: f.evictions,
		Dropped: s.faults.dropped.Load(), Errors: s.faults.errors.Load(),
	}
}

// faults counts what has gone wrong. It is safe for concurrent use.
type faults struct {
	dropped, errors atomic.Uint64

	warn     func(error)
	mu       sync.Mutex
	warnedAt time.Time
}

// note counts an error, if there is one, and returns it.
func (f *faults) note(err error) error {
	if err == nil {
		return nil
	}
	f.errors.Add(1)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.warn != nil && time.Since(f.warnedAt) >= time.Minute {
		f.warnedAt = time.Now()
		f.warn(err)
	}
	return err
}
