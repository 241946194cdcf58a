package bodies

import "math/bits"

// A ref is an entry's place in the index. Zero is no entry.
type ref uint32

// An entry says where a body is in memory. It holds no pointer, so the collector never scans it.
type entry struct {
	id         uint64
	size, slot uint32 // the body's length, and its place in the pool for that length
	chain      ref    // the next entry of the same bucket
	bucket     ref    // belongs to the place, and not to the entry that is there
}

const (
	chunkLen   = 1024
	entryBytes = 24

	hashMultiplier = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
)

// The index finds entries by their jobs' ids. It is a linear hash without gaps, so it never
// stops to rehash and shrinks as bodies go, which Go's maps do not.
type index struct {
	chunks []*[chunkLen]entry
	last   ref // also the number of entries
}

func newIndex() index { return index{chunks: []*[chunkLen]entry{new([chunkLen]entry)}} }

func (x *index) at(r ref) *entry { return &x.chunks[r/chunkLen][r%chunkLen] }

// bucketOf keeps runs of 256 ids together, for the processor's cache.
func (x *index) bucketOf(id uint64) *ref {
	mask := ref(1)<<bits.Len32(uint32(x.last)) - 1
	b := ref(id+(id>>8)*hashMultiplier>>32) & mask
	if b > x.last {
		b &= mask >> 1
	}
	return &x.at(b).bucket
}

// link returns the address of the ref that points to an entry, or of a zero if there is none.
func (x *index) link(id uint64) *ref {
	link := x.bucketOf(id)
	for *link != 0 && x.at(*link).id != id {
		link = &x.at(*link).chain
	}
	return link
}

func (x *index) add(id uint64) (ref, *entry) {
	if x.last++; int(x.last/chunkLen) == len(x.chunks) {
		x.chunks = append(x.chunks, new([chunkLen]entry))
	}
	x.rehash(x.last &^ (1 << (bits.Len32(uint32(x.last)) - 1))) // the bucket that the new one splits
	e, head := x.at(x.last), x.bucketOf(id)
	e.id, e.chain, *head = id, *head, x.last
	return x.last, e
}

// remove frees the place that a link points to, and reports whether the last entry has moved into it.
func (x *index) remove(link *ref) (moved bool) {
	r := *link
	e := x.at(r)
	if *link, moved = e.chain, r != x.last; moved {
		last := x.at(x.last)
		*x.link(last.id) = r
		e.id, e.size, e.slot, e.chain = last.id, last.size, last.slot, last.chain
	}
	x.last--
	x.rehash(x.last + 1)
	if n := len(x.chunks) - 1; n > int(x.last/chunkLen)+1 { // one empty chunk is kept, so that none comes and goes with each job
		x.chunks[n] = nil
		x.chunks = x.chunks[:n]
	}
	return moved
}

func (x *index) rehash(b ref) {
	r := x.at(b).bucket
	for x.at(b).bucket = 0; r != 0; {
		e := x.at(r)
		head := x.bucketOf(e.id)
		r, e.chain, *head = e.chain, *head, r
	}
}
