// Package wal is a write-ahead log: numbered segment files of checksummed
// records, which are appended at one end and released at the other.
//
// # Format
//
// Numbers are little-endian, and checksums are CRC-32C. Segment N is the file
// "N.wal", with N in ten digits or more. It starts with a header:
//
//	"beanpole" | version u32 | N u64 | length of segment N-1 u64 | checksum u32
//
// Frames follow, then perhaps zeroes that were allocated ahead:
//
//	length u32 | payload's checksum u32 | checksum of these two u32 | payload
//
// The last checksum is seeded with the frame's position, so that a frame inside a
// payload, or in the wrong place, is not taken for a real one. If the length has
// its top bit set the frame is a mark, not a record. Its payload is a segment and
// an offset, both u64, up to which the log had been synced. Recovery uses marks
// to tell damage from a write that a crash cut short.
//
// An empty file "N.start" says that the segments before N are no longer part of
// the log. If there are several, the one with the highest N applies, and without
// one the log starts at 1. An empty file
// "N.end" says that the log was synced at least up to the header of segment N. It
// lets recovery notice that the newest segment is lost, along with the marks in
// it. An empty file "N-L.end" says that the log was closed when segment N had the
// length L, so that no crash can have made it shorter. The file "reserve" only holds
// disk space.
package wal

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

const (
	magic   = "beanpole"
	version = 1

	headerLen = 32
	frameLen  = 12 // without the payload
	markLen   = 16
	markBit   = 1 << 31

	// A disk writes a sector whole or not at all, and allocates by the block.
	sectorLen = 512
	blockLen  = 4096

	segmentSuffix = ".wal"
	startSuffix   = ".start"
	endSuffix     = ".end"
	reserveName   = "reserve"
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	le         = binary.LittleEndian
)

type position struct {
	segment uint64
	offset  int64
}

func (p position) before(other position) bool {
	return p.segment < other.segment || p.segment == other.segment && p.offset < other.offset
}

func (p position) seed() uint32 { return uint32(p.segment)*0x9e3779b1 + uint32(p.offset) }

func fileName(number uint64, suffix string) string { return fmt.Sprintf("%010d%s", number, suffix) }

// numbered returns the numbers of the files with a suffix, in order.
func numbered(names []string, suffix string) (numbers []uint64) {
	for _, name := range names {
		n, err := strconv.ParseUint(strings.TrimSuffix(name, suffix), 10, 63)
		if err == nil && n > 0 && name == fileName(n, suffix) {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

func appendHeader(dst []byte, segment uint64, previousLen int64) []byte {
	start := len(dst)
	dst = le.AppendUint32(append(dst, magic...), version)
	dst = le.AppendUint64(le.AppendUint64(dst, segment), uint64(previousLen))
	return le.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
}

// parseHeader checks a segment's header. A higher version gives ErrNewer, unless
// the rest of the header, checksum included, is what this version would write:
// then the version field itself is damaged.
func parseHeader(h []byte, segment uint64) (previousLen int64, ok bool, err error) {
	if len(h) < headerLen {
		return 0, false, nil
	}
	previousLen = int64(le.Uint64(h[20:]))
	want := appendHeader(nil, segment, previousLen)
	if v := le.Uint32(h[8:]); string(h[:8]) == magic && v > version && !slices.Equal(h[12:], want[12:]) {
		return 0, false, fmt.Errorf("%s has format version %d, and this build reads up to %d: %w",
			fileName(segment, segmentSuffix), v, version, ErrNewer)
	}
	return previousLen, slices.Equal(h, want), nil
}

// appendFrameHead adds all of a frame but its payload.
func appendFrameHead(dst []byte, at position, length, checksum uint32) []byte {
	dst = le.AppendUint32(le.AppendUint32(dst, length), checksum)
	return le.AppendUint32(dst, crc32.Update(at.seed(), castagnoli, dst[len(dst)-8:]))
}

func validFrameHead(h []byte, at position) bool {
	return len(h) == frameLen && le.Uint32(h) != 0 && crc32.Update(at.seed(), castagnoli, h[:8]) == le.Uint32(h[8:])
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }
