package wal

import (
	"errors"
	"io/fs"
)

// A Sync makes durable what was appended before it began, then removes the
// segments that were released by then. It shares nothing with its log, so Run
// may be called on another goroutine while appending goes on.
type Sync struct {
	dir           Dir
	err           error
	files         *syncFiles // a pointer, so that a Sync stays comparable
	from, to      position
	start, oldest uint64
	full          bool // all is synced, but there was no room for the start file
}

// Unsynced reports whether records were appended since the last sync began.
func (l *Log) Unsynced() bool { return l.dirty }

// Lingering reports whether released segments are still on disk.
func (l *Log) Lingering() bool { return l.start < l.oldest }

// Rolled reports whether a segment before the newest has yet to be synced.
func (l *Log) Rolled() bool { return max(l.synced.segment, l.start) < l.end.segment }

// BeginSync flushes the log, and returns the work of syncing it. EndSync must
// follow before the next BeginSync.
func (l *Log) BeginSync() *Sync {
	l.dirty = false
	s := &Sync{dir: l.dir, err: l.Flush(), files: new(l.syncFiles), from: l.synced, to: l.end, start: l.start, oldest: l.oldest}
	l.syncFiles, l.syncing = nil, true
	return s
}

// Run does the work. Its result goes to EndSync.
func (s *Sync) Run() error {
	if s.err != nil {
		return s.err
	}
	for n := max(s.from.segment, s.oldest); n <= s.to.segment; n++ {
		if err := s.syncSegment(n); err != nil {
			return err
		}
	}
	if err := s.files.closeBefore(s.to.segment); err != nil {
		return err
	}
	rolled := s.from.segment < s.to.segment
	if rolled {
		if err := s.dir.Sync(); err != nil {
			return err
		}
	}
	if s.start < s.oldest {
		if err := s.removeReleased(); errors.Is(err, ErrNoSpace) {
			s.full = true // EndSync can use the reserve
			return nil
		} else if err != nil {
			return err
		}
	}
	if !rolled {
		return nil
	}
	// The end file is written last, since it claims that all earlier segments of the
	// log are durable. It only helps to detect a lost segment, so on a full disk it
	// is skipped rather than taken from the reserve.
	if err := s.moveMarker(endSuffix, s.from.segment, s.to.segment); !errors.Is(err, ErrNoSpace) {
		return err
	}
	return nil
}

// syncSegment fails too if the segment was removed from under the log.
func (s *Sync) syncSegment(segment uint64) error {
	name := fileName(segment, segmentSuffix)
	if file := s.files.find(segment); file != nil {
		return errors.Join(s.dir.Find(name), file.Sync())
	}
	file, err := s.dir.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// removeReleased writes the new start file, and then removes the segments before
// it. Once the start file is durable, it does not matter which of those segments
// survive a crash, or whether they were ever synced.
func (s *Sync) removeReleased() error {
	if err := s.moveMarker(startSuffix, s.start, s.oldest); err != nil {
		return err
	}
	var names []string
	for n := s.start; n < s.oldest; n++ {
		names = append(names, fileName(n, segmentSuffix))
	}
	return removeAll(s.dir, names)
}

// moveMarker makes a new start or end file durable, then removes the old one.
func (s *Sync) moveMarker(suffix string, from, to uint64) error {
	if err := createEmpty(s.dir, fileName(to, suffix)); err != nil {
		return err
	}
	if err := s.dir.Remove(fileName(from, suffix)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// createEmpty makes a file durably.
func createEmpty(dir Dir, name string) error {
	file, err := dir.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), dir.Sync())
}

// EndSync takes in the result of a sync, and returns the log's error. After a
// failed sync nobody can say what is on disk, so there is no second try.
func (l *Log) EndSync(s *Sync, result error) error {
	l.syncFiles, *s.files, l.syncing = append(*s.files, l.syncFiles...), nil, false
	if s.full && l.err == nil {
		result = l.retryWithReserve(true, blockLen, s.removeReleased)
	}
	if l.fail(result) != nil {
		return l.err
	}
	l.synced, l.start = s.to, s.oldest
	// A new mark is needed only if records were synced, not just the previous mark.
	// On a full disk it is skipped rather than taken from the reserve.
	if l.marked.before(l.synced) && l.makeRoom(markLen, false) == nil {
		var mark [markLen]byte
		le.PutUint64(mark[:], l.synced.segment)
		le.PutUint64(mark[8:], uint64(l.synced.offset))
		covered := l.end == l.synced
		l.appendFrame(markBit|markLen, mark[:], nil)
		if l.marked = l.synced; covered {
			l.marked = l.end
		}
	}
	return l.err
}
