package tube

import "bytes"

const (
	// A body over maxReused is never written to again, so it can be shared.
	maxReused = 64 << 10
	// largeUnit is what the runtime rounds a large allocation up to.
	largeUnit  = 8 << 10
	spareLarge = 32 // of each size
)

// largeBodies stores the bodies that a pool would copy too often: across the
// edges of pages, and into freed slots.
type largeBodies struct {
	byID              map[uint64][]byte
	spare             [maxReused/largeUnit + 1][][]byte // by capacity, so that steady traffic makes no garbage
	bytes, spareBytes int64
}

func (l *largeBodies) store(id uint64, body []byte) {
	var stored []byte
	switch units := (len(body) + largeUnit - 1) / largeUnit; {
	case len(body) > maxReused:
		stored = bytes.Clone(body)
	case len(l.spare[units]) == 0:
		stored = append(make([]byte, 0, units*largeUnit), body...)
	default:
		spare := l.spare[units]
		last := len(spare) - 1
		stored, spare[last], l.spare[units] = spare[last], nil, spare[:last]
		stored = append(stored, body...)
		l.spareBytes -= int64(cap(stored))
	}
	l.byID[id] = stored
	l.bytes += int64(cap(stored))
}

func (l *largeBodies) free(id uint64) {
	body := l.byID[id]
	delete(l.byID, id)
	l.bytes -= int64(cap(body))
	if units := cap(body) / largeUnit; len(body) <= maxReused && len(l.spare[units]) < spareLarge {
		l.spare[units] = append(l.spare[units], body[:0])
		l.spareBytes += int64(cap(body))
	}
}
