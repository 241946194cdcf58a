package tube

import "bytes"

const (
	// A body over maxReused is never written to again, so it can be shared.
	maxReused = 64 << 10
	// largeUnit is what the runtime rounds a large allocation up to.
	largeUnit      = 8 << 10
	maxFreeBuffers = 32 // of each size
)

// largeBodies stores the bodies that are too large for a pool. A pool copies a
// body whenever it is read across the edge of a page, and whenever it moves into
// a freed slot.
type largeBodies struct {
	byID             map[uint64][]byte
	freeBuffers      [maxReused/largeUnit + 1][][]byte // by capacity, so that steady traffic makes no garbage
	bytes, freeBytes int64
	adoptable        []byte // see Adopt
}

// Adopt lets a Put of this very slice keep it instead of copying it, if it is
// large. The caller must not write to its array again. The offer stands until the
// next call, so a call with nil should follow the Put.
func (s *Scheduler) Adopt(body []byte) { s.store.bodies.large.adoptable = body }

func (l *largeBodies) store(id uint64, body []byte) {
	var stored []byte
	switch units := (len(body) + largeUnit - 1) / largeUnit; {
	case len(body) > maxReused && len(body) == len(l.adoptable) && &body[0] == &l.adoptable[0]:
		stored, l.adoptable = body, nil
	case len(body) > maxReused:
		stored = bytes.Clone(body)
	case len(l.freeBuffers[units]) == 0:
		stored = append(make([]byte, 0, units*largeUnit), body...)
	default:
		free := l.freeBuffers[units]
		last := len(free) - 1
		stored, free[last], l.freeBuffers[units] = free[last], nil, free[:last]
		stored = append(stored, body...)
		l.freeBytes -= int64(cap(stored))
	}
	l.byID[id] = stored
	l.bytes += int64(cap(stored))
}

func (l *largeBodies) free(id uint64) {
	body := l.byID[id]
	delete(l.byID, id)
	l.bytes -= int64(cap(body))
	if units := cap(body) / largeUnit; len(body) <= maxReused && len(l.freeBuffers[units]) < maxFreeBuffers {
		l.freeBuffers[units] = append(l.freeBuffers[units], body[:0])
		l.freeBytes += int64(cap(body))
	}
}
