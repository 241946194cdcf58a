// Package history remembers what has happened to jobs, and the jobs that have finished.
package history

import (
	"context"
	"time"

	"beanpole/internal/payload"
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

	// Warn, if set, is told of damage and of failed writes, at most once a minute, from any goroutine.
	Warn func(error)
	// Now, if set, replaces the wall clock.
	Now func() tube.Time
}

// A Store is safe for concurrent use. Only methods with a context, GiveWay and Close wait for the disk.
type Store struct{}

// Open never fails: what cannot be read is left out, and what cannot be written is dropped.
func Open(o Options) *Store { return &Store{} }

// Close writes and syncs all that was added. Later events are ignored, and reads fail.
func (s *Store) Close() error { return nil }

// Add records an event at the scheduler's time now, which skew turns into the wall clock's.
// It copies what it needs. The body is nil if it is not known. It is wanted for a put too.
func (s *Store) Add(e *tube.Event, body []byte, now, skew tube.Time, by Client) {}

// WantsBody reports whether Add would keep the whole body with an event.
func (s *Store) WantsBody(e *tube.Event) bool { return false }

// Report tells how an attempt has ended. If the job is still held, that is joined to the event
// that will end the attempt, and otherwise to the job's last delete, release or bury. A later
// report replaces an earlier one, except that a failure stays one.
func (s *Store) Report(id uint64, held bool, outcome payload.Outcome, text []byte) {}

// Link tells that a job, whose put has been added, repeats another. They then share a story.
func (s *Store) Link(id, from uint64) {}

// Advance gives the events that follow a position, such as the index of an entry in Raft's log.
// It returns false if the history had reached that position when it was opened. Until the
// next call, Add, Report and Link then do nothing, so that a replay records nothing twice.
func (s *Store) Advance(position uint64) (isNew bool) { return true }

// SetRetention replaces Options.Retention, also for the events so far.
func (s *Store) SetRetention(retention func(tube string) Retention) {}

// Allow has the history make do with fewer bytes than its limit. It shrinks in the background.
func (s *Store) Allow(bytes int64) {}

// GiveWay removes files at once, until it has freed some bytes or is empty. It is for a full disk.
func (s *Store) GiveWay(bytes int64) (freed int64) { return 0 }

// Memory returns the bytes of the buffers, and of the files if those are in memory.
func (s *Store) Memory() int64 { return 0 }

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
func (s *Store) Stats() Stats { return Stats{} }

// Flush writes what was added so far. Every read does that first.
func (s *Store) Flush(ctx context.Context) error { return nil }

// A Query selects among the events that end an attempt or a job's time in a tube: releases,
// timeouts, disconnects, buries, dead letters, expiries, flushes and deletes.
type Query struct {
	// Tube, if set, says which tubes are wanted. Its answers are remembered during the scan.
	Tube func(name string) bool
	// Before, if not zero, is the Sequence of an event to go on after. It is only a bound, so
	// no value shows more than the query would without it.
	Before uint64
	// Since leaves out the events before a wall-clock time.
	Since tube.Time
	// Story, if set, takes only the events with that key, and finds them by the index.
	Story []byte

	Finished bool // only events that End their job
	Failures bool // only those with Failure, without reading any other
	Bodies   bool // read the bodies too
}

// Scan calls visit with each event, newest first, until it returns false. The event and its
// bytes are valid only during the call. No lock is held then, so visit may take its time.
func (s *Store) Scan(ctx context.Context, q Query, visit func(*Event) bool) error { return nil }

// Last returns a job's latest event with any body, or nil if there is none.
func (s *Store) Last(ctx context.Context, id uint64) (*Event, error) { return nil, nil }

// Timeline returns a job's latest events, oldest first and without bodies.
func (s *Store) Timeline(ctx context.Context, id uint64) ([]Event, error) { return nil, nil }

// Story is like Timeline for all jobs, live or finished, that a job or a key leads to by shared
// keys and by links. Either of the two may be zero.
func (s *Store) Story(ctx context.Context, id uint64, key []byte) ([]Event, error) { return nil, nil }

// Erase removes all events, reasons and bodies of the finished jobs that a query finds and
// match accepts, and counts those jobs. Once it has returned nil, no file has them.
func (s *Store) Erase(ctx context.Context, q Query, match func(*Event) bool) (jobs int, err error) {
	return 0, nil
}

// Clear forgets everything, and the position too. It is for when ids start anew.
func (s *Store) Clear(ctx context.Context) error { return nil }
