package wal

import (
	"errors"
	"slices"
)

// Open replays the log in a directory, and returns it ready for appending to
// segments of the given size. It needs no free disk space.
//
// A tail that a crash left unfinished is cut off, and returned as torn. Any
// other damage is a *Gap error; then, as after ErrNewer or an error from
// replay, the directory is unchanged.
func Open(dir Dir, segmentSize int64, replay func(Record) error) (l *Log, torn *Gap, err error) {
	var r recovery
	r.scanner = scanner{dir: dir, gap: r.noteGap, record: func(at position, record Record) error {
		if r.first != nil {
			return nil //nolint:nilerr // The gap is judged once the scan has seen what follows it.
		}
		r.lastRecord = at
		return replay(record)
	}}
	if err := r.scan(); err != nil {
		return nil, nil, err
	}
	if r.first != nil && !r.torn() {
		return nil, nil, r.first
	}

	l = &Log{
		dir: dir, segmentSize: segmentSize,
		start: r.start, oldest: r.start, end: position{r.start - 1, 0},
		synced: r.synced, marked: r.synced,
		dirty: r.lastRecord.segment > 0 && !r.lastRecord.before(r.synced),
	}
	for _, n := range r.segments {
		if r.first == nil || (position{n, 0}).before(r.firstAt) {
			l.end = position{n, r.lengths[n]}
			if r.first != nil && n == r.firstAt.segment {
				l.end = r.firstAt
			}
			l.lengths = append(l.lengths, l.end.offset)
			l.size += l.end.offset
		}
	}
	if err := errors.Join(r.cleanUp(l), l.openReserve(r.names)); err != nil {
		return nil, nil, errors.Join(err, l.closeFiles())
	}
	if r.lost == 0 {
		return l, nil, nil // at most a segment that was created and never written to
	}
	r.first.Length = r.lost
	return l, r.first, nil
}

// A recovery scans a log, and collects what is needed to decide whether its first
// gap is a torn tail or damage.
type recovery struct {
	scanner
	lastRecord position

	first        *Gap
	firstAt      position
	firstKind    gapKind
	framesBefore int
	lost         int64
}

func (r *recovery) noteGap(at position, g Gap, kind gapKind) {
	if r.first == nil {
		r.first, r.firstAt, r.firstKind, r.framesBefore = &g, at, kind, r.frames
	}
	r.lost += g.Length
}

// torn reports whether a crash can explain the first gap. The system writes
// unsynced sectors in any order, so intact frames may follow it.
func (r *recovery) torn() bool {
	followed := r.frames > r.framesBefore
	if followed {
		r.lost = max(r.lost, 1)
	}
	// A start file is created only after the header of its segment was synced, so a
	// gap in that header is damage.
	if r.firstAt.before(r.synced) || r.start > 1 && r.firstAt == (position{r.start, 0}) {
		return false
	}
	return r.firstKind == unwritten || r.firstKind == junk && !followed && r.firstAt.offset > 0
}

// cleanUp removes the files that are not part of the log, and cuts off a torn
// tail. That must be durable before anything new is written in its place.
func (r *recovery) cleanUp(l *Log) error {
	var stale []string
	for _, n := range slices.Backward(numbered(r.names, segmentSuffix)) {
		if n < l.start || n > l.end.segment {
			stale = append(stale, fileName(n, segmentSuffix))
		}
	}
	for _, n := range numbered(r.names, startSuffix) {
		if n < l.start {
			stale = append(stale, fileName(n, startSuffix))
		}
	}
	if ends := numbered(r.names, endSuffix); len(ends) > 1 {
		for _, n := range ends[:len(ends)-1] {
			stale = append(stale, fileName(n, endSuffix))
		}
	}
	if len(stale) > 0 {
		// The start file may not be durable yet, if the last process died just after
		// creating it.
		if err := l.dir.Sync(); err != nil {
			return err
		}
		if err := removeAll(l.dir, stale); err != nil {
			return err
		}
	}
	if len(l.lengths) == 0 {
		return nil
	}

	var err error
	if l.file, err = l.dir.Open(fileName(l.end.segment, segmentSuffix)); err != nil {
		return err
	}
	if err := l.openForSync(l.end.segment); err != nil {
		return err
	}
	if r.first != nil {
		if err := errors.Join(l.file.Truncate(l.end.offset), l.file.Sync()); err != nil {
			return err
		}
	}
	l.allocated, err = l.file.Size()
	return err
}

func removeAll(dir Dir, names []string) error {
	for _, name := range names {
		if err := dir.Remove(name); err != nil {
			return err
		}
	}
	return dir.Sync()
}
