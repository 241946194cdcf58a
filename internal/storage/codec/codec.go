// Package codec is the binary encoding that the journal's records, a cluster's
// entries and its snapshots share. A number is an unsigned varint, and a string
// of bytes follows its length.
package codec

import (
	"encoding/binary"
	"math"
)

// AppendNumbers adds numbers to dst.
func AppendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

// Bit returns the number that stands for a truth value.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// AppendBytes adds a string of bytes to dst, after its length.
func AppendBytes[T ~string | ~[]byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// A Reader decodes fields in order. Once a field is malformed, it and all later
// ones read as zero, so the caller need only ask Failed at the end.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader returns a reader whose byte slices point into data.
func NewReader(data []byte) Reader { return Reader{rest: data} }

// Fail marks the data as malformed, for a fault that only the caller can see.
func (r *Reader) Fail() { r.rest, r.failed = nil, true }

// Failed reports whether any field was malformed.
func (r *Reader) Failed() bool { return r.failed }

// Len returns the number of bytes that are still to be read.
func (r *Reader) Len() int { return len(r.rest) }

// Byte reads one byte.
func (r *Reader) Byte() (b byte) {
	if len(r.rest) == 0 {
		r.Fail()
		return 0
	}
	b, r.rest = r.rest[0], r.rest[1:]
	return b
}

// Number reads a number.
func (r *Reader) Number() uint64 { return r.NumberUpTo(math.MaxUint64) }

// Uint32 reads a number that must fit in 32 bits.
func (r *Reader) Uint32() uint32 { return uint32(r.NumberUpTo(math.MaxUint32)) }

// Bool reads a Bit.
func (r *Reader) Bool() bool { return r.NumberUpTo(1) == 1 }

// NumberUpTo reads a number that must not be above the limit.
func (r *Reader) NumberUpTo(limit uint64) uint64 {
	if len(r.rest) > 0 && r.rest[0] == 0 { // most counters are zero
		r.rest = r.rest[1:]
		return 0
	}
	n, length := binary.Uvarint(r.rest)
	if length <= 0 || n > limit {
		r.Fail()
		return 0
	}
	r.rest = r.rest[length:]
	return n
}

// Bytes reads a string of bytes. It returns nil for an empty one.
func (r *Reader) Bytes() (field []byte) {
	switch n := r.Number(); {
	case n > uint64(len(r.rest)):
		r.Fail()
	case n > 0:
		field, r.rest = r.rest[:n], r.rest[n:]
	}
	return field
}

// Rest reads all the bytes that are left.
func (r *Reader) Rest() (rest []byte) {
	rest, r.rest = r.rest, nil
	return rest
}
