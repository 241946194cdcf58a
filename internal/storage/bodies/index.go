package bodies

import "beanpole/internal/linearhash"

// A ref is an entry's place in the index. Zero is no entry.
type ref = linearhash.Ref

// An entry says where a body is in memory. It holds no pointer, so the collector never scans it.
type entry struct {
	id         uint64
	size, slot uint32 // the body's length, and its place in the pool for that length
	chain      ref    // the next entry of the same bucket
}

const (
	chunkLen   = 1024
	entryBytes = 24 + linearhash.BucketBytes
)

// The index finds entries by their jobs' ids. It stores them without gaps, so it shrinks as bodies go.
type index struct {
	chunks  []*[chunkLen]entry
	buckets linearhash.Buckets
	last    ref // also the number of entries
}

func newIndex() index {
	return index{chunks: []*[chunkLen]entry{new([chunkLen]entry)}, buckets: linearhash.New()}
}

func (x *index) at(r ref) *entry { return &x.chunks[r/chunkLen][r%chunkLen] }

func (x *index) bucketOf(id uint64) *ref { return x.buckets.Head(linearhash.OfID(id)) }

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
	x.relink(x.buckets.Grow(x.last))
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
		*e = *last
	}
	x.last--
	x.relink(x.buckets.Shrink(x.last))
	if n := len(x.chunks) - 1; n > int(x.last/chunkLen)+1 { // one empty chunk is kept, so that none comes and goes with each job
		x.chunks[n] = nil
		x.chunks = x.chunks[:n]
	}
	return moved
}

// relink puts each entry of a chain into its bucket.
func (x *index) relink(r ref) {
	for r != 0 {
		e := x.at(r)
		head := x.bucketOf(e.id)
		r, e.chain, *head = e.chain, *head, r
	}
}
