package charts

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"beanpole/internal/storage/codec"
)

// A key stands for a tube's name, so that a frame's size does not depend on names.
type key uint64

const keySize = 8

func keyOf(name string) key {
	sum := sha256.Sum256([]byte(name))
	return key(binary.BigEndian.Uint64(sum[:]))
}

var serverKey = keyOf("")

// A frame is the server and its tubes at one sample, or over one step. It never changes.
type frame struct {
	time int64 // Unix seconds; of a step, its start
	// millis is the time in which the server's rates were measured.
	millis uint64
	// complete tells that no tube was left out, so one without a row was empty and idle.
	complete bool
	rows     []byte // stay encoded, since most of their numbers take one byte
}

// encodeRows leaves out the zeroes at the end of each row.
func encodeRows(rows map[key]Figures) []byte {
	var encoded, numbers []byte
	for _, k := range slices.Sorted(maps.Keys(rows)) {
		figures, length := rows[k], 0
		numbers = numbers[:0]
		for _, field := range figures.fields() {
			if numbers = codec.AppendNumbers(numbers, *field); *field != 0 {
				length = len(numbers)
			}
		}
		encoded = codec.AppendBytes(binary.BigEndian.AppendUint64(encoded, uint64(k)), numbers[:length])
	}
	return slices.Clone(encoded) // without the spare capacity
}

func decodeFigures(numbers []byte) (f Figures) {
	r := codec.NewReader(numbers)
	for _, field := range f.fields() {
		*field = r.Number() // zero past the end
	}
	return f
}

// all yields each row's key, and its encoded figures.
func (f *frame) all(yield func(key, []byte) bool) {
	for rest := f.rows; len(rest) > keySize; {
		r := codec.NewReader(rest[keySize:])
		if numbers := r.Bytes(); r.Failed() || !yield(key(binary.BigEndian.Uint64(rest)), numbers) {
			return
		}
		rest = r.Rest()
	}
}

// find reports false if nothing is known of the tube at this time.
func (f *frame) find(wanted key) (_ Figures, known bool) {
	for k, numbers := range f.all {
		if k == wanted {
			return decodeFigures(numbers), true
		} else if k > wanted {
			break
		}
	}
	return Figures{Millis: f.millis}, f.complete
}

// mergeFrames makes one frame of several, with the server and the busiest tubes.
func mergeFrames(time int64, frames []frame) frame {
	merged, activity := frame{time: time, complete: true}, map[key]uint64{}
	for _, f := range frames {
		merged.millis += f.millis
		merged.complete = merged.complete && f.complete
		for k, numbers := range f.all {
			figures := decodeFigures(numbers)
			activity[k] += figures.Activity()
		}
	}
	delete(activity, serverKey)
	busiest := slices.SortedFunc(maps.Keys(activity), func(a, b key) int {
		return cmp.Or(cmp.Compare(activity[b], activity[a]), cmp.Compare(a, b))
	})
	if len(busiest) > MaxTubes {
		busiest, merged.complete = busiest[:MaxTubes], false
	}
	rows := map[key]Figures{}
	for _, k := range append(busiest, serverKey) {
		rows[k] = findIn(frames, k)
	}
	merged.rows = encodeRows(rows)
	return merged
}

// findIn merges what several frames know of a tube.
func findIn(frames []frame, k key) (merged Figures) {
	for i := range frames {
		if figures, ok := frames[i].find(k); ok {
			merged.merge(&figures)
		}
	}
	return merged
}
