package wal

import (
	"errors"
	"slices"
)

// allocationStep is how far ahead of its end a segment is allocated.
const allocationStep = 1 << 20

// MakeRoom ensures that appending a record of the given length will not fail for
// lack of disk space. If the disk is full and useReserve is set, it takes the
// space from the reserve.
//
// Until the next MakeRoom or Reserve, the room may also be filled with several
// shorter records. They all go into one segment, however long that makes it.
func (l *Log) MakeRoom(length int, useReserve bool) error {
	l.promised = 0
	err := l.makeRoom(length, useReserve)
	if err == nil {
		l.promised = l.end.offset + int64(frameLen+length)
	}
	return err
}

func (l *Log) makeRoom(length int, useReserve bool) error {
	need := int64(frameLen + length)
	if l.err != nil || l.end.offset+need <= max(l.promised, min(l.allocated, l.segmentSize)) {
		return l.err
	}
	// If the segment is almost empty, a record goes into it even if it does not fit.
	// Otherwise the marks between long records would each take a file, and a block,
	// of their own.
	begun := l.end.offset > headerLen+min(sectorLen, l.segmentSize/8)
	if l.file == nil || begun && l.end.offset+need > l.segmentSize {
		return l.failUnlessFull(l.roll(need, useReserve))
	}
	allocated, err := l.allocate(l.file, l.allocated, l.end.offset+need, useReserve)
	l.allocated = allocated
	return l.failUnlessFull(err)
}

// Roll starts a new segment, so that the newest can be released. On a full
// disk it draws on the reserve.
func (l *Log) Roll() error { return l.failUnlessFull(l.roll(0, true)) }

// failUnlessFull makes an error permanent, unless it only says that the disk is
// full, in which case nothing was lost.
func (l *Log) failUnlessFull(err error) error {
	if errors.Is(err, ErrNoSpace) && l.err == nil {
		return err
	}
	return l.fail(err)
}

func (l *Log) roll(need int64, useReserve bool) error {
	if err := l.Flush(); err != nil {
		return err
	}
	if err := l.trim(l.end.offset); err != nil {
		return err
	}

	next := l.end.segment + 1
	name := fileName(next, segmentSuffix)
	var file File
	err := l.retryWithReserve(useReserve, blockLen, func() (err error) {
		file, err = l.dir.Create(name) // on some file systems, even that takes space
		return err
	})
	if err != nil {
		return err
	}
	allocated, err := l.allocate(file, 0, headerLen+need, useReserve)
	if err != nil {
		_ = l.fail(errors.Join(file.Close(), l.dir.Remove(name)))
		return err
	}
	if l.file != nil {
		err = l.file.Close()
	}
	l.buf = appendHeader(l.buf, next, l.end.offset)
	l.file, l.end, l.allocated = file, position{next, 0}, allocated
	l.lengths = append(l.lengths, 0)
	l.grow(headerLen)
	return errors.Join(err, l.openForSync(next))
}

// trim frees what the newest segment has allocated beyond an offset.
func (l *Log) trim(offset int64) error {
	if l.promised = 0; l.allocated <= offset {
		return nil
	}
	l.allocated = offset
	return l.file.Truncate(offset)
}

// allocate grows a segment to at least the needed size, and returns its size.
func (l *Log) allocate(file File, size, need int64, useReserve bool) (int64, error) {
	if need <= size {
		return size, nil
	}
	need = roundUp(need, blockLen)
	ahead := need
	if l.reserved >= l.wanted { // while the reserve is short, free space is left for it
		ahead = min(need+allocationStep, l.segmentSize)
	}
	err := l.retryWithReserve(useReserve, roundUp(need-size, blockLen), func() (err error) {
		size, err = extend(file, size, need, ahead)
		return err
	})
	return size, err
}

// retryWithReserve frees a step of the reserve each time that try finds the disk
// full. Unless allowed, it frees only what the reserve has beyond its wanted size.
func (l *Log) retryWithReserve(allowed bool, step int64, try func() error) error {
	least := l.wanted
	if allowed {
		least = 0
	}
	for {
		if err := try(); !errors.Is(err, ErrNoSpace) || l.reserved <= least {
			return err
		}
		if err := l.shrinkReserve(max(least, l.reserved-step)); err != nil {
			return err
		}
	}
}

// extend grows a file to the preferred size, or failing that to the needed one.
func extend(file File, size, need, preferred int64) (newSize int64, err error) {
	for _, newSize = range slices.Compact([]int64{max(need, preferred), need}) {
		if err = file.Allocate(size, newSize); err == nil {
			return newSize, nil
		}
		if !errors.Is(err, ErrNoSpace) {
			break
		}
		// A failed allocation may keep what it got.
		if err := file.Truncate(size); err != nil {
			return size, err
		}
	}
	return size, err
}

// Reserve sets aside about the given number of bytes, and no fewer, for
// appending on a full disk. If it fails, the reserve is no smaller than it was.
func (l *Log) Reserve(size int64) error {
	l.wanted, l.promised = roundUp(size, blockLen), 0
	slack := min(l.segmentSize/8, allocationStep) / blockLen * blockLen
	switch {
	case l.err != nil:
		return l.err
	case l.reserved > l.wanted+2*slack:
		return l.fail(l.shrinkReserve(l.wanted + slack))
	case l.reserved >= l.wanted:
		return nil
	}
	err := l.growReserve(l.wanted, l.wanted+slack)
	if end := roundUp(l.end.offset, blockLen); errors.Is(err, ErrNoSpace) && l.allocated > end {
		// The space that the newest segment has allocated ahead moves to the reserve.
		moved := min(l.reserved+l.allocated-end, l.wanted)
		if err = l.trim(end); err == nil {
			err = l.growReserve(moved, l.wanted)
		}
		if err == nil && l.reserved < l.wanted {
			err = l.growReserve(l.wanted, l.wanted)
		}
	}
	return l.failUnlessFull(err)
}

func (l *Log) growReserve(need, preferred int64) (err error) {
	if l.reserve == nil {
		file, err := l.dir.Create(reserveName)
		if err != nil {
			return err
		}
		l.reserve = file
	}
	l.reserved, err = extend(l.reserve, l.reserved, need, preferred)
	return err
}

// Reserved returns the bytes that are set aside.
func (l *Log) Reserved() int64 { return l.reserved }

func (l *Log) shrinkReserve(size int64) error {
	l.reserved = size
	return l.reserve.Truncate(size)
}

func (l *Log) openReserve(names []string) error {
	if !slices.Contains(names, reserveName) {
		return nil
	}
	file, err := l.dir.Open(reserveName)
	if err != nil {
		return err
	}
	l.reserve = file
	l.reserved, err = file.Size()
	l.wanted = l.reserved
	return err
}
