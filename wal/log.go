package wal

import (
	"errors"
	"hash/crc32"
)

// maxBuffered is how many bytes the log buffers before it writes without waiting
// for Flush. A longer body is written directly, not copied into the buffer.
const maxBuffered = 256 << 10

// Overhead is what a record takes on disk beyond its data.
const Overhead = frameLen

// A Log is an open log. It is not safe for concurrent use.
//
// The first error that may have lost a write is kept: from then on nothing is
// written, and Flush returns it.
type Log struct {
	dir         Dir
	segmentSize int64
	err         error

	start   uint64  // the first segment on disk
	oldest  uint64  // the first that has not been released
	lengths []int64 // of the segments from oldest on
	size    int64   // their sum

	file      File     // the newest segment; nil in an empty log
	end       position // includes buf
	buf       []byte
	allocated int64
	promised  int64 // up to this offset, records stay in the newest segment

	syncFiles      syncFiles // those that no running Sync has
	syncing        bool      // between BeginSync and EndSync
	synced, marked position
	dirty          bool // records were appended since the last sync began

	reserve          File
	reserved, wanted int64
}

// Segments returns the oldest segment that has not been released, and the
// newest. In an empty log they are 1 and 0.
func (l *Log) Segments() (oldest, newest uint64) { return l.oldest, l.end.segment }

// Size returns the bytes in the segments that have not been released, and how
// many of those are in the newest.
func (l *Log) Size() (total, newest int64) { return l.size, l.end.offset }

// Length returns the bytes in one of the segments that have not been released.
func (l *Log) Length(segment uint64) int64 { return l.lengths[segment-l.oldest] }

// Append adds a record made of two parts, not both empty and together under
// 2 GiB, and returns its segment and its size on disk. On a full disk it draws
// on the reserve. It is written by the next Flush at the latest.
func (l *Log) Append(head, body []byte) (segment uint64, size int) {
	length := len(head) + len(body)
	l.dirty = true
	l.appendFrame(uint32(length), head, body)
	// If the first segment could not be created, there is no newest one. Callers
	// index by the result, so it must still be a valid number.
	return max(l.end.segment, l.oldest), frameLen + length
}

func (l *Log) appendFrame(word uint32, head, body []byte) {
	length := len(head) + len(body)
	if l.fail(l.makeRoom(length, true)) != nil {
		return
	}
	checksum := crc32.Update(crc32.Checksum(head, castagnoli), castagnoli, body)
	l.buf = append(appendFrameHead(l.buf, l.end, word, checksum), head...)
	l.grow(frameLen + len(head))

	n := len(body)
	if n > maxBuffered {
		// Recovery assumes that one write ends and the next begins only at the edge of
		// a frame or of a sector.
		n = int(roundUp(l.end.offset, sectorLen) - l.end.offset)
	}
	l.buf = append(l.buf, body[:n]...)
	l.grow(n)
	if rest := body[n:]; (len(rest) > 0 || len(l.buf) > maxBuffered) && l.Flush() == nil {
		l.grow(len(rest))
		l.write(rest)
	}
}

func (l *Log) grow(n int) {
	l.end.offset += int64(n)
	l.lengths[len(l.lengths)-1] = l.end.offset
	l.size += int64(n)
}

// write writes p to the file, as the last bytes before l.end.
func (l *Log) write(p []byte) {
	if len(p) > 0 && l.err == nil {
		_, l.err = l.file.WriteAt(p, l.end.offset-int64(len(p)))
	}
}

// Flush writes all that was appended to the operating system, after which it
// survives a crash of the process.
func (l *Log) Flush() error {
	l.write(l.buf)
	l.buf = l.buf[:0]
	return l.err
}

// Release gives up the segments before the given one, which must exist. They
// are removed by the next sync, once all that was appended so far is durable.
func (l *Log) Release(before uint64) {
	for ; l.oldest < before; l.oldest++ {
		l.size -= l.lengths[0]
		l.lengths = l.lengths[1:]
	}
}

// Close syncs the log and closes it. No Sync may be running.
func (l *Log) Close() error {
	// The second round syncs the mark that the first round wrote.
	for range 2 {
		s := l.BeginSync()
		if l.EndSync(s, s.Run()) != nil {
			break
		}
	}
	return errors.Join(l.fail(l.noteClosed()), l.closeFiles())
}

func (l *Log) closeFiles() error {
	err := l.syncFiles.closeBefore(l.end.segment + 1)
	for _, file := range []File{l.file, l.reserve} {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}

func (l *Log) fail(err error) error {
	if l.err == nil {
		l.err = err
	}
	return l.err
}
