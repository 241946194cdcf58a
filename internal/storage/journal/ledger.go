package journal

import (
	"encoding/binary"
	"slices"

	"beanpole/tube"
	"beanpole/wal"
)

// The ledger tracks the records that a restart needs: the last whole copy of
// each job, and the notes. Once compaction has written a segment's live records
// again, with each job's current status, nothing else in that segment is needed.
type ledger struct {
	oldest   uint64
	segments []*segment // from oldest on
	closed   closedSegments
	live     int64 // counts each job at the size of its next copy, or more
	records  int64
	lastID   uint64
	setAside uint64 // the highest id that a start would skip; see ids.go
	notes    map[noteKey]note
	scratch  []byte
}

type segment struct {
	live     int64
	length   int64 // on disk, once it is closed
	position int   // in closedSegments

	// ids lists the jobs that were stored here, dead ones too, each as a varint
	// of its distance from the one before: about a byte a job.
	ids    []byte
	lastID uint64
	notes  []noteKey
}

// A note is a live record about something other than a job, such as a pause.
type note struct {
	record []byte
	stored tube.Receipt
	until  tube.Time
}

type noteKey struct {
	kind  byte
	name  string
	group string // for kindGroupPause
}

// A receipt holds the low bits of its segment's number, which is enough to
// tell apart those that exist together.
func receipt(segment uint64, offset int64, size int) tube.Receipt {
	return tube.Receipt{File: uint32(segment), Size: uint32(size), Offset: offset}
}

func (l *ledger) number(r tube.Receipt) uint64 {
	return l.oldest + uint64(r.File-uint32(l.oldest))
}

func newLedger() *ledger { return &ledger{notes: map[noteKey]note{}} }

// beginAt follows a replay, which began at the segment of the first record. Any segments
// before that one hold no records.
func (l *ledger) beginAt(log *wal.Log) {
	oldest, _ := log.Segments()
	for ; l.oldest > oldest; l.oldest-- {
		l.segments = slices.Insert(l.segments, 0, new(segment))
	}
	l.oldest = oldest
}

// inOldest reports whether a receipt is for the oldest segment.
func (l *ledger) inOldest(r tube.Receipt) bool { return l.number(r) == l.oldest }

// first returns the entry for the oldest segment.
func (l *ledger) first() *segment { return l.segment(l.oldest) }

// segment returns the entry for a segment.
func (l *ledger) segment(number uint64) *segment {
	for uint64(len(l.segments)) <= number-l.oldest {
		l.segments = append(l.segments, new(segment))
	}
	return l.segments[number-l.oldest]
}

func (l *ledger) keep(r tube.Receipt) *segment {
	l.records++
	return l.resize(r, int64(r.Size))
}

func (l *ledger) forget(r tube.Receipt) {
	if r.Size > 0 {
		l.records--
		l.resize(r, -int64(r.Size))
	}
}

// resize changes the live size of a record's segment, and returns that segment.
func (l *ledger) resize(r tube.Receipt, by int64) *segment {
	s := l.segment(l.number(r))
	s.live += by
	l.live += by
	l.closed.changed(s, s.live-by)
	return s
}

func (l *ledger) keepJob(id uint64, r tube.Receipt) {
	s := l.keep(r)
	s.ids, s.lastID = binary.AppendVarint(s.ids, int64(id-s.lastID)), id
	l.lastID = max(l.lastID, id)
}

// amend is called after a job has changed, and returns its new receipt. The job's
// next copy may be longer than the stored one, because of a longer tube name or a
// number with more digits, and the receipt counts the longer size.
func (l *ledger) amend(job *tube.Job) tube.Receipt {
	r := job.Receipt
	if size := l.nextCopySize(job); size > r.Size {
		l.resize(r, int64(size-r.Size))
		r.Size = size
	}
	return r
}

// grows reports whether a job's next copy is longer than its receipt counts.
func (l *ledger) grows(job *tube.Job) bool { return l.nextCopySize(job) > job.Receipt.Size }

func (l *ledger) nextCopySize(job *tube.Job) uint32 {
	l.scratch = appendJob(l.scratch[:0], job, 0)
	return uint32(wal.Overhead+len(l.scratch)) + job.Size
}

func (l *ledger) keepNote(key noteKey, n note) {
	l.forgetNote(key)
	s := l.keep(n.stored)
	s.notes = append(s.notes, key)
	l.notes[key] = n
}

func (l *ledger) forgetNote(key noteKey) {
	l.forget(l.notes[key].stored)
	delete(l.notes, key)
}

func (l *ledger) dropOldest() {
	l.closed.remove(l.segment(l.oldest))
	l.segments[0] = nil
	l.segments = l.segments[1:]
	l.oldest++
}
