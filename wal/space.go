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
func (l *Log) MakeRoom(length int, useReserve bool) error {
	need := int64(frameLen + length)
	if l.err != nil || l.end.offset+need <= min(l.allocated, l.segmentSize) {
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
	if l.allocated > l.end.offset {
		if err := l.file.Truncate(l.end.offset); err != nil {
			return err
		}
		l.allocated = l.end.offset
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
	return err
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

// retryWithReserve frees a step of the reserve, if allowed, each time that try
// finds the disk full.
func (l *Log) retryWithReserve(allowed bool, step int64, try func() error) error {
	for {
		if err := try(); !errors.Is(err, ErrNoSpace) || !allowed || l.reserved == 0 {
			return err
		}
		if err := l.shrinkReserve(max(0, l.reserved-step)); err != nil {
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
// appending on a full disk. If it fails, the reserve is as it was.
func (l *Log) Reserve(size int64) error {
	l.wanted = roundUp(size, blockLen)
	slack := min(l.segmentSize/8, allocationStep) / blockLen * blockLen
	switch {
	case l.err != nil:
		return l.err
	case l.reserved > l.wanted+2*slack:
		return l.fail(l.shrinkReserve(l.wanted + slack))
	case l.reserved >= l.wanted:
		return nil
	}
	var err error
	if l.reserve == nil {
		file, err := l.dir.Create(reserveName)
		if err != nil {
			return l.failUnlessFull(err)
		}
		l.reserve = file
	}
	l.reserved, err = extend(l.reserve, l.reserved, l.wanted, l.wanted+slack)
	return l.failUnlessFull(err)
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
	return err
}
