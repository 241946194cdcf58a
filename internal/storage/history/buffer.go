package history

import (
	"encoding/binary"
	"sync"
	"time"

	"beanpole/internal/payload"
	"beanpole/tube"
)

// This file has the event loop's side of the history.

const (
	// writeDelay and syncDelay leave the disk half of the second that a crash may lose.
	writeDelay, syncDelay = 200 * time.Millisecond, 300 * time.Millisecond
	// batchSize is how many bytes are written without delay, while they are still in the cache.
	batchSize = 256 << 10
	// maxHead is how much of a body is copied only to learn its class and story.
	maxHead = 64 << 10
	// idleCapacity is what a buffer may keep while there is little to do.
	idleCapacity = 16 << 10
)

// A batch is records in the order in which they were added.
type batch struct {
	data     []byte
	hasNotes bool
	position uint64
	unproven int // where the last record starts, if it stays only for a failure's report; or zero
}

// A worth says what becomes of a record while the writer cannot keep up.
type worth uint8

const (
	ordinary worth = iota // is dropped
	unproven              // a delete, which stays until the next one, since its report may follow
	failure               // has some further room
)

// A buffer holds the records that await the writer. Its lock is never held over I/O.
type buffer struct {
	mu    sync.Mutex
	batch batch
	taken []byte // the writer's, until it takes again
	limit int    // at which no further ordinary record is added
	timer *time.Timer
	// failing has the jobs that were lately reported as failed before their ends, by their ids' low bits.
	failing [256]uint64

	reached         uint64 // the position at the start
	replays, closed bool
}

func (b *buffer) open(limit int64, position uint64, write func()) {
	b.limit = int(min(max(limit/8, 2*batchSize), 8<<20))
	b.reached, b.batch.position, b.timer = position, position, stoppedTimer(write)
}

func (b *buffer) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.timer.Stop()
}

// begin locks the buffer and returns true, unless the record is not to be added.
func (s *Store) begin(id uint64, w worth) bool {
	b := &s.buffer
	b.mu.Lock()
	switch {
	case b.replays || b.closed:
	case len(b.batch.data) < b.limit || s.squeezeIn(id, w):
		return true
	default:
		s.faults.dropped.Add(1)
	}
	b.mu.Unlock()
	return false
}

// squeezeIn reports whether a record is added to a full buffer.
func (s *Store) squeezeIn(id uint64, w worth) bool {
	b := &s.buffer
	if w == ordinary {
		return false
	}
	if b.failing[uint8(id)] == id {
		w = failure
	}
	if at := b.batch.unproven; at > 0 && record(b.batch.data[at:]).id() != id {
		b.batch.data = b.batch.data[:at]
		s.faults.dropped.Add(1)
	}
	b.batch.unproven = 0
	hasRoom := len(b.batch.data) < b.limit+b.limit/2
	if hasRoom && w == unproven {
		b.batch.unproven = len(b.batch.data)
	}
	return hasRoom
}

// end completes the record that data adds to the batch, and unlocks the buffer.
func (b *buffer) end(data, rest []byte) {
	start := len(b.batch.data)
	b.batch.data = endRecord(data, start, rest)
	switch {
	case start < batchSize && len(b.batch.data) >= batchSize:
		b.timer.Reset(0)
	case start == 0:
		b.timer.Reset(writeDelay)
	}
	b.mu.Unlock()
}

func (b *buffer) wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.timer.Reset(0)
}

// take returns a batch that is valid until the next call.
func (b *buffer) take() batch {
	b.mu.Lock()
	defer b.mu.Unlock()
	full := b.batch
	b.batch, b.taken = batch{data: b.taken[:0], position: full.position}, full.data
	return full
}

// shrink frees large buffers once a small batch shows that the rush is over, and reports that.
func (b *buffer) shrink() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case len(b.batch.data) > 0 || max(cap(b.batch.data), cap(b.taken)) <= idleCapacity:
		return false
	case len(b.taken) > idleCapacity/2:
		b.timer.Reset(writeDelay) // to look again
		return false
	}
	b.batch.data, b.taken = nil, nil
	return true
}

func (b *buffer) memory() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return int64(cap(b.batch.data) + cap(b.taken))
}

// Add records an event at the scheduler's time now, which skew turns into the wall clock's.
// It copies what it needs. The body is nil if it is not known. It is wanted for a put too.
func (s *Store) Add(e *tube.Event, body []byte, now, skew tube.Time, by Client) {
	flags := bitIf(e.Holder != 0, heldFlag) | bitIf(ends(e.Kind, e.To != ""), endsFlag) | bitIf(isFailure(e), failureFlag)
	switch {
	case body != nil && s.WantsBody(e):
		flags |= bodyFlag
	case e.Kind == tube.EventPut || isOutcome(e.Kind):
		body = body[:min(len(body), maxHead)]
	default:
		body = nil
	}
	w := ordinary
	if flags&failureFlag != 0 {
		w = failure
	} else if e.Kind == tube.EventDelete {
		w = unproven
	}
	if b := &s.buffer; s.begin(e.Job.ID, w) {
		b.end(appendEvent(b.batch.data, e, flags, now, skew, b.batch.position, by), body)
	}
}

// isFailure tells what the scheduler knows of Event.Failure.
func isFailure(e *tube.Event) bool {
	switch e.Kind {
	case tube.EventBury, tube.EventDeadLetter, tube.EventExpire:
		return true
	case tube.EventRelease, tube.EventTimeout, tube.EventDisconnect:
		return e.IsLast
	case tube.EventDelete, tube.EventFlush:
		return e.Job.Origin != "" || e.Job.State == tube.Buried
	default:
		return false
	}
}

// WantsBody reports whether Add would keep the whole body with an event.
func (s *Store) WantsBody(e *tube.Event) bool {
	return ends(e.Kind, e.To != "") && int64(e.Job.Size) <= min(s.maxBody, s.files.allowed.Load()/4)
}

// Report tells how a client's attempt has ended. If the client still holds the job, that is joined
// to the event that will end the attempt, and otherwise to its last delete, release or bury of
// the job. The client must be as it was in that event. A later report replaces an earlier one,
// except that only a failure replaces a failure.
func (s *Store) Report(id uint64, held bool, outcome payload.Outcome, text []byte, by Client) {
	w := ordinary
	if outcome == payload.Failed {
		w = failure
	}
	if b := &s.buffer; s.begin(id, w) {
		if b.batch.hasNotes = true; held && w == failure {
			b.failing[uint8(id)] = id
		}
		e := tube.Event{Kind: reportKind, Job: &tube.Job{ID: id}}
		b.end(append(appendEvent(b.batch.data, &e, bitIf(held, heldFlag), 0, 0, 0, by), byte(outcome)), text[:min(len(text), MaxReason)])
	}
}

// Link tells that a job, whose put has been added, repeats another. They then share a story.
func (s *Store) Link(id, from uint64) {
	if b := &s.buffer; s.begin(id, ordinary) {
		b.batch.hasNotes = true
		e := tube.Event{Kind: linkKind, Job: &tube.Job{ID: id}}
		b.end(binary.LittleEndian.AppendUint64(appendEvent(b.batch.data, &e, 0, 0, 0, 0, Client{}), from), nil)
	}
}

// Advance gives the events that follow a position, such as the index of an entry in Raft's log.
// It returns false if the history had reached that position when it was opened. Until the
// next call, Add, Report and Link then do nothing, so that a replay records nothing twice.
func (s *Store) Advance(position uint64) (isNew bool) {
	b := &s.buffer
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batch.position, b.replays = max(b.batch.position, position), position <= b.reached
	return !b.replays
}

// rewind forgets the position.
func (b *buffer) rewind() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batch.position, b.reached, b.replays = 0, 0, false
}
