package wal

import (
	"errors"
	"hash/crc32"
	"slices"
)

// A gapKind says what a gap contains, which decides whether a crash can have caused it.
type gapKind uint8

const (
	unwritten gapKind = iota // zeroes, or the end of a file
	junk                     // no frame at all
	altered                  // a whole frame with other bytes in it
)

const endsEarly = "the file ends early"

// A scanner reads every frame of a log, and steps over what is not one.
type scanner struct {
	dir    Dir
	record func(at position, r Record) error
	gap    func(at position, g Gap, kind gapKind)

	names    []string
	start    uint64   // the first segment of the log
	segments []uint64 // those present, from start on
	synced   position // how far the marks and the end file say that the log was synced
	frames   int
	lengths  map[uint64]int64 // where each segment's last intact frame ends
	window   window
}

func (s *scanner) scan() error {
	var err error
	if s.names, err = s.dir.List(); err != nil {
		return err
	}
	s.start = slices.Max(append(numbered(s.names, startSuffix), 1))
	s.segments = slices.DeleteFunc(numbered(s.names, segmentSuffix), func(n uint64) bool { return n < s.start })
	s.lengths = map[uint64]int64{}
	end := claimedEnd(s.names)
	s.synced = end

	next, whole := s.start, false
	for _, n := range s.segments {
		if n != next {
			s.missing(next)
		}
		file, err := s.dir.Open(fileName(n, segmentSuffix))
		if err != nil {
			return err
		}
		whole, err = s.scanSegment(file, n, whole && n == next)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		next = n + 1
	}
	switch had := s.lengths[end.segment]; {
	case next <= end.segment || len(s.segments) == 0 && s.start > 1:
		s.missing(next)
	case next == end.segment+1 && whole && had < end.offset:
		s.report(position{end.segment, had}, end.offset-had, endsEarly, unwritten)
	}
	return nil
}

// claimedEnd returns how far the end files say that the log was synced.
func claimedEnd(names []string) (end position) {
	claims := closedAt(names)
	for _, n := range numbered(names, endSuffix) {
		claims = append(claims, position{n, headerLen})
	}
	for _, at := range claims {
		if end.before(at) {
			end = at
		}
	}
	return end
}

func (s *scanner) missing(segment uint64) {
	s.report(position{segment, 0}, 0, "the file is missing", unwritten)
}

func (s *scanner) report(at position, length int64, cause string, kind gapKind) {
	if s.window.err == nil {
		s.gap(at, Gap{fileName(at.segment, segmentSuffix), at.offset, length, cause}, kind)
	}
}

// scanSegment reports whether the segment ends with an intact frame. If the one
// before it did, that one's length is checked against this one's header.
func (s *scanner) scanSegment(file File, n uint64, follows bool) (whole bool, err error) {
	size, err := file.Size()
	if err != nil {
		return false, err
	}
	s.window = window{file: file, size: size, buf: s.window.buf[:0]}
	w := &s.window
	dataEnd := w.dataEnd()

	previousLen, whole, err := parseHeader(w.at(0, headerLen), n)
	switch had := s.lengths[n-1]; {
	case err != nil:
		return false, err
	case !whole && w.unwritten(0, headerLen, dataEnd):
		s.report(position{n, 0}, min(dataEnd, headerLen), "the header is incomplete", unwritten)
	case !whole:
		s.report(position{n, 0}, headerLen, "the header is wrong", junk)
	case follows && had != previousLen:
		s.report(position{n - 1, had}, max(0, previousLen-had), endsEarly, unwritten)
	}
	var length int64
	if whole {
		length = headerLen
	}

	for at := (position{n, headerLen}); at.offset < dataEnd && w.err == nil; {
		if at.offset, whole, err = s.scanFrame(at, dataEnd); err != nil {
			return false, err
		}
		if whole {
			length = at.offset
		}
	}
	s.lengths[n] = length
	return whole, w.err
}

// scanFrame handles the frame or the gap at a position, and returns its end.
func (s *scanner) scanFrame(at position, dataEnd int64) (end int64, intact bool, err error) {
	w := &s.window
	head := w.at(at.offset, frameLen)
	if !validFrameHead(head, at) {
		kind := junk
		if w.unwritten(at.offset, at.offset+frameLen, dataEnd) {
			kind = unwritten
		}
		next := at
		for next.offset < dataEnd && !validFrameHead(w.at(next.offset, frameLen), next) {
			next.offset++
		}
		s.report(at, next.offset-at.offset, "no record starts here", kind)
		return next.offset, false, nil
	}

	word, checksum := le.Uint32(head), le.Uint32(head[4:])
	length := int64(word &^ markBit)
	end = at.offset + frameLen + length
	payload := w.at(at.offset+frameLen, length)
	if int64(len(payload)) < length || crc32.Checksum(payload, castagnoli) != checksum {
		kind := altered
		if w.unwritten(at.offset, end, dataEnd) {
			kind = unwritten
		}
		s.report(at, min(end, w.size)-at.offset, "a record does not match its checksum", kind)
		return end, false, nil
	}

	s.frames++
	if word&markBit == 0 {
		return end, true, s.record(at, Record{at.segment, int(end - at.offset), payload, at.offset})
	}
	if length == markLen {
		if mark := (position{le.Uint64(payload), int64(le.Uint64(payload[8:]))}); s.synced.before(mark) {
			s.synced = mark
		}
	}
	return end, true, nil
}

// Salvage reads a log without changing it. It passes on every intact record,
// those after damage too, and every gap.
func Salvage(dir Dir, record func(Record) error, gap func(Gap)) error {
	s := scanner{
		dir:    dir,
		record: func(_ position, r Record) error { return record(r) },
		gap:    func(_ position, g Gap, _ gapKind) { gap(g) },
	}
	return s.scan()
}
