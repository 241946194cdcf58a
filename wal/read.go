package wal

import "hash/crc32"

// SegmentName returns the name of a segment's file.
func SegmentName(segment uint64) string { return fileName(segment, segmentSuffix) }

// RecordAt returns the Data of a record, given bytes that were read from its place in a
// segment. They may go on past its end. It returns false if no intact record starts there.
func RecordAt(read []byte, segment uint64, offset int64) (data []byte, intact bool) {
	if len(read) < frameLen || !validFrameHead(read[:frameLen], position{segment, offset}) {
		return nil, false
	}
	length := le.Uint32(read)
	if length&markBit != 0 || int(length) > len(read)-frameLen {
		return nil, false
	}
	data = read[frameLen:][:length]
	return data, crc32.Checksum(data, castagnoli) == le.Uint32(read[4:])
}
