package bodies

import (
	"bytes"

	"beanpole/tube"
)

const (
	// A body over maxReused is never written to again, so it can be shared.
	maxReused = tube.MaxCopiedBody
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
	adoptable        []byte   // see Adopt
	lends            bool     // see EndLoans
	retired          [][]byte // buffers that have been freed, and may still be lent
}

// Adopt lets an Add of this very slice keep it instead of copying it, if it is
// large. The caller must not write to its array again. The offer stands until the
// next call, so a call with nil should follow the Add.
func (s *Store) Adopt(body []byte) { s.cache.large.adoptable = body }

// EndLoans lets the store write over the bodies that it has handed out as Lent, once
// their jobs are gone. It lends none before the first call.
func (s *Store) EndLoans() {
	l := &s.cache.large
	for _, buffer := range l.retired {
		l.freeBytes -= int64(cap(buffer))
		l.keepForReuse(buffer)
	}
	clear(l.retired)
	l.lends, l.retired = true, l.retired[:0]
}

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
	switch {
	case len(body) > maxReused:
	case !l.lends:
		l.keepForReuse(body)
	case len(l.retired) < maxFreeBuffers:
		l.retired = append(l.retired, body)
		l.freeBytes += int64(cap(body))
	}
}

func (l *largeBodies) keepForReuse(buffer []byte) {
	if units := cap(buffer) / largeUnit; len(l.freeBuffers[units]) < maxFreeBuffers {
		l.freeBuffers[units] = append(l.freeBuffers[units], buffer[:0])
		l.freeBytes += int64(cap(buffer))
	}
}
