package charts

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"

	"beanpole/internal/storage/codec"
)

const (
	// The version is in each file's name and in each frame's mark, so neither this program
	// nor a later one can take the other's frames for its own.
	version = "1"
	mark    = "BPC" + version

	// maxFrameSize is more than any frame takes.
	maxFrameSize = 32 << 10
)

func (p Period) fileName() string { return p.String() + ".v" + version }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum starts from the step, so that a frame holds only in its own period's file.
func (p Period) checksum(contents []byte) uint32 {
	return crc32.Update(uint32(p.Step()), castagnoli, contents)
}

func (p Period) encode(frames []frame) (data []byte) {
	var contents []byte
	for _, f := range frames {
		contents = append(codec.AppendNumbers(contents[:0], uint64(f.time), f.millis, codec.Bit(f.complete)), f.rows...)
		data = codec.AppendBytes(binary.BigEndian.AppendUint32(append(data, mark...), p.checksum(contents)), contents)
	}
	return data
}

// decode returns the intact frames that are in order, and whether there was anything else.
func (p Period) decode(data []byte) (frames []frame, damaged bool) {
	for len(data) > 0 {
		skipped, rest, _ := bytes.Cut(data, []byte(mark))
		f, after, ok := p.decodeFrame(rest)
		if ok = ok && (len(frames) == 0 || f.time > frames[len(frames)-1].time); ok {
			frames, rest = append(frames, f), after
		}
		data, damaged = rest, damaged || !ok || len(skipped) > 0
	}
	return frames, damaged
}

// decodeFrame reads what follows a mark.
func (p Period) decodeFrame(data []byte) (f frame, rest []byte, ok bool) {
	if len(data) < crc32.Size {
		return frame{}, nil, false
	}
	outer := codec.NewReader(data[crc32.Size:])
	contents := outer.Bytes()
	if len(contents) > maxFrameSize || p.checksum(contents) != binary.BigEndian.Uint32(data) {
		return frame{}, nil, false
	}
	r := codec.NewReader(contents)
	f.time, f.millis, f.complete = int64(r.NumberUpTo(math.MaxInt64/2)), r.Number(), r.Bool()
	f.rows = bytes.Clone(r.Rest())
	return f, outer.Rest(), !r.Failed()
}
