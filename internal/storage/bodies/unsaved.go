package bodies

import (
	"bytes"
	"slices"
)

// A node of a cluster writes a body to its disk only with the next snapshot, so a job that ends
// before that costs no second write. Until then the body stays in memory, in the cache or beside it.

// unsaved has the bodies that no disk has yet, and that the cache has no room for.
type unsaved struct {
	from  uint64 // the lowest id of a job that is not saved; zero if a log has all bodies at once
	byID  map[uint64][]byte
	bytes int64
}

// unsavedOverhead is what the map takes for a body.
const unsavedOverhead = 64

func (u *unsaved) covers(id uint64) bool { return u.from != 0 && id >= u.from }

func (u *unsaved) add(id uint64, body []byte) {
	u.byID[id] = bytes.Clone(body)
	u.bytes += int64(len(body)) + unsavedOverhead
}

func (u *unsaved) remove(id uint64) {
	if body, ok := u.byID[id]; ok {
		delete(u.byID, id)
		u.bytes -= int64(len(body)) + unsavedOverhead
	}
}

// SavedBefore tells that the disk has the bodies of the jobs below an id, and no others. From the
// first call on, snapshots and digests leave all bodies out.
func (s *Store) SavedBefore(id uint64) {
	old := s.cache.unsaved
	u := unsaved{from: max(id, old.from), byID: map[uint64][]byte{}} // a map never shrinks
	for id, body := range old.byID {
		if u.covers(id) {
			u.byID[id], u.bytes = body, u.bytes+int64(len(body))+unsavedOverhead
		}
	}
	s.cache.unsaved = u
}

// Unsaved returns the jobs that SavedBefore has not covered, in no order.
func (s *Store) Unsaved() []uint64 {
	c := &s.cache
	ids := make([]uint64, 0, len(c.unsaved.byID))
	for id := range c.unsaved.byID {
		ids = append(ids, id)
	}
	for r := ref(1); r <= c.index.last; r++ {
		if id := c.index.at(r).id; c.unsaved.covers(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// ForSnapshot returns Bytes for a snapshot or a digest that begins now. Those of a node must
// not show what is in its memory.
func (s *Store) ForSnapshot() func(id uint64) ([]byte, bool) {
	if s.cache.unsaved.from != 0 {
		return func(uint64) ([]byte, bool) { return nil, false }
	}
	return s.Bytes
}

// Uses reports whether a read may still need a file.
func (s *Store) Uses(file uint64) bool {
	return s.rescues.perFile[file] > 0 || slices.ContainsFunc(s.reader.batches, func(b *batch) bool {
		return slices.ContainsFunc(b.reads, func(r *Read) bool { return r.File == file })
	})
}

// Replace ends all that waits for another store, whose scheduler has given way to this one's,
// and goes on with its counts.
func (s *Store) Replace(old *Store) {
	r, x := &old.reader, &old.rescues
	fetches := slices.Concat(r.complete, slices.Concat(r.queues[:]...))
	reads := slices.Clone(r.later.reads)
	for _, b := range r.batches {
		reads = append(reads, b.reads...)
	}
	for _, read := range reads {
		fetches = append(fetches, read.waiters...)
	}
	for _, f := range fetches {
		if !f.ready {
			f.end()
		}
	}
	for _, one := range x.queue {
		one.done(nil, false)
	}
	s.rescues.asked, s.rescues.ended = x.asked, x.asked
	s.hits, s.misses, s.damage.count, s.damage.repairs = old.hits, old.misses, old.damage.count, old.damage.repairs
	s.reader.count, s.reader.countedBytes = r.count, r.countedBytes
}

// WaitFor is Bytes, but reads the body if need be, however long the disk takes.
func (s *Store) WaitFor(id uint64) ([]byte, bool) {
	if s.jobs == nil || !s.Lacks(id) {
		return s.Bytes(id)
	}
	f := s.Fetch(ForUpkeep, []uint64{id}, nil)
	f.Wait()
	body, ok := s.Bytes(id)
	f.Release()
	s.Deliver(0)
	return body, ok
}
