package history

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"beanpole/internal/storage/codec"
)

// A file has its records in blocks, each after its length and its checksum. There a record
// has only what differs from the one before. That takes a third of the room, and writing costs
// by the byte.
const blockHead = 8

// cutRun returns the first records of some data that make a block, and the others.
func cutRun(data []byte) (run, rest []byte) {
	n := 0
	for n < min(len(data), spanSize) {
		n += int(little.Uint32(data[n:]))
	}
	return data[:n], data[n:]
}

func appendBlock(dst, run []byte) []byte {
	start, last := len(dst), record(make([]byte, routeAt))
	var lastDetails []byte
	dst = append(dst, make([]byte, blockHead)...)
	for r := range records(run) {
		dst = append(dst, r[kindAt]|r[flagsAt]<<4, r[revisionAt])
		for at := sequenceAt; at <= timeAt; at += 8 {
			dst = binary.AppendVarint(dst, int64(little.Uint64(r[at:])-little.Uint64(last[at:])))
		}
		details, rest := r[routeAt:r.findingsStart()], r[r.findingsStart():]
		shared := sharedLength(details, lastDetails)
		dst = codec.AppendBytes(codec.AppendBytes(binary.AppendUvarint(dst, uint64(shared)), details[shared:]), rest)
		last, lastDetails = r, details
	}
	little.PutUint32(dst[start:], uint32(len(dst)-start))
	little.PutUint32(dst[start+4:], checksum(dst[start+blockHead:]))
	return dst
}

func sharedLength(a, b []byte) (n int) {
	end := min(len(a), len(b))
	for ; n+8 <= end; n += 8 {
		if differ := little.Uint64(a[n:]) ^ little.Uint64(b[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < end && a[n] == b[n] {
		n++
	}
	return n
}

// blocks yields the blocks that some data starts with, up to the first that is damaged.
func blocks(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(data) > blockHead {
			n := int64(little.Uint32(data))
			if n <= blockHead || n > int64(len(data)) || checksum(data[blockHead:n]) != little.Uint32(data[4:]) || !yield(data[:n]) {
				return
			}
			data = data[n:]
		}
	}
}

// appendRun appends the records of an intact block.
func appendRun(dst, block []byte) []byte {
	var head [routeAt]byte
	var lastDetails []byte
	for in := codec.NewReader(block[blockHead:]); in.Len() > 0; {
		tag := in.Byte()
		head[kindAt], head[flagsAt], head[revisionAt] = tag&15, tag>>4, in.Byte()
		for at := sequenceAt; at <= timeAt; at += 8 {
			n := in.Number()
			little.PutUint64(head[at:], little.Uint64(head[at:])+(n>>1^-(n&1)))
		}
		start, shared := len(dst), in.NumberUpTo(uint64(len(lastDetails)))
		dst = append(append(append(dst, head[:]...), lastDetails[:shared]...), in.Bytes()...)
		lastDetails = dst[start+routeAt:]
		little.PutUint16(dst[start+findingsAt:], uint16(len(dst)-start))
		dst = endRecord(dst, start, in.Bytes())
	}
	return dst
}

// appendRuns appends the records of some blocks, and reports whether none was damaged.
func appendRuns(dst, data []byte) (_ []byte, isWhole bool) {
	left := len(data)
	for block := range blocks(data) {
		dst, left = appendRun(dst, block), left-len(block)
	}
	return dst, left == 0
}
