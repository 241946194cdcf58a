// Package linearhash has the buckets of a hash table that grows and shrinks a bucket at a time.
// So it never stops to rehash, and its memory follows its entries down, unlike that of Go's maps.
//
// The caller stores the entries, and chains those of a bucket through them.
package linearhash

import "math/bits"

// A Ref is an entry's place in the caller's storage. Zero is no entry.
type Ref uint32

const (
	// BucketBytes is what the buckets take for each entry.
	BucketBytes = 4

	// pageLen is also how many buckets there may be to spare. While the number of entries
	// varies by less than that, none is rehashed.
	pageLen = 1024
)

// Buckets holds the first entry of each chain.
type Buckets struct {
	pages []*[pageLen]Ref
	last  Ref // the number of the last bucket
	mask  Ref // covers last
}

// New returns empty buckets.
func New() Buckets {
	return Buckets{pages: []*[pageLen]Ref{new([pageLen]Ref)}, last: pageLen - 1, mask: pageLen - 1}
}

// OfID returns a hash that keeps runs of 256 ids together, for the sake of the processor's
// cache, and scatters the runs, so that ids a fixed step apart don't collide.
func OfID(id uint64) uint64 {
	const multiplier = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	return id + (id>>8)*multiplier>>32
}

// Head returns the bucket of a hash. It is valid until the next Grow or Shrink.
func (b *Buckets) Head(hash uint64) *Ref {
	n := Ref(hash) & b.mask
	if n > b.last {
		n &= b.mask >> 1
	}
	return b.at(n)
}

func (b *Buckets) at(n Ref) *Ref { return &b.pages[n/pageLen][n%pageLen] }

// Grow must follow each rise in the number of entries by one. It returns a chain that is no
// longer in any bucket, or zero. The caller must link each of its entries to its Head again.
func (b *Buckets) Grow(entries Ref) (unlinked Ref) {
	if entries <= b.last {
		return 0
	}
	return b.split()
}

// Shrink is like Grow, after a fall by one.
func (b *Buckets) Shrink(entries Ref) (unlinked Ref) {
	if b.last-entries < pageLen {
		return 0
	}
	return b.merge()
}

func (b *Buckets) split() (unlinked Ref) {
	if b.setLast(b.last + 1); b.last%pageLen == 0 {
		b.pages = append(b.pages, new([pageLen]Ref))
	}
	return b.take(b.last & (b.mask >> 1))
}

func (b *Buckets) merge() (unlinked Ref) {
	unlinked = b.take(b.last)
	if n := b.last / pageLen; b.last%pageLen == 0 {
		b.pages[n], b.pages = nil, b.pages[:n]
	}
	b.setLast(b.last - 1)
	return unlinked
}

func (b *Buckets) setLast(n Ref) { b.last, b.mask = n, 1<<bits.Len32(uint32(n))-1 }

func (b *Buckets) take(n Ref) (chain Ref) {
	head := b.at(n)
	chain, *head = *head, 0
	return chain
}
