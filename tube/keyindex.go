package tube

import (
	"hash/maphash"
	"math/bits"
)

// A keyEntry is a job's part in the index of unique keys. It lies at the job's
// place in the table, and keeps its key while the job is reserved or buried.
type keyEntry struct {
	key   indexKey
	ring  [2]ref // the ready and delayed jobs with this key; zero if this is not one
	chain ref    // for the one job of a ring that is in a bucket: the next such job
}

const (
	keyEntryBytes = 32
	bucketBytes   = 4
)

// A keyIndex finds the ready and delayed jobs of unique tubes by their fingerprints.
//
// It is a linear hash with a bucket for each distinct key, so it never stops to
// rehash, and it shrinks as jobs go. It takes about 36 bytes a job, where Go's maps
// would take more than a small job itself.
type keyIndex struct {
	jobs    *table
	seed    maphash.Seed
	buckets []*[chunkLen]ref
	keys    ref // the number of rings, and that of the last bucket
}

func newKeyIndex(jobs *table) keyIndex {
	return keyIndex{jobs: jobs, seed: maphash.MakeSeed(), buckets: []*[chunkLen]ref{new([chunkLen]ref)}}
}

// find returns a job's entry, or nil if no job near it ever had a key.
func (x *keyIndex) find(r ref) *keyEntry {
	if x.jobs.keyChunks == 0 { // as on most servers
		return nil
	}
	if entries := x.jobs.chunks[r/chunkLen].keys; entries != nil {
		return &entries[r%chunkLen]
	}
	return nil
}

func (x *keyIndex) entry(r ref) *keyEntry {
	if c := x.jobs.chunks[r/chunkLen]; c.keys == nil {
		c.keys = new([chunkLen]keyEntry)
		x.jobs.keyChunks++
	}
	return x.find(r)
}

func (x *keyIndex) memory() int64 {
	return int64(x.jobs.keyChunks)*chunkLen*keyEntryBytes + int64(x.keys)*bucketBytes
}

func (x *keyIndex) bucket(b ref) *ref { return &x.buckets[b/chunkLen][b%chunkLen] }

func (x *keyIndex) bucketOf(k indexKey) *ref {
	mask := ref(1)<<bits.Len32(uint32(x.keys)) - 1
	b := ref(maphash.Comparable(x.seed, k)) & mask
	if b > x.keys {
		b &= mask >> 1
	}
	return x.bucket(b)
}

// link returns the address of the ref that points to a key's ring. That ref is zero
// if no ready or delayed job has the key.
func (x *keyIndex) link(k indexKey) *ref {
	link := x.bucketOf(k)
	for *link != 0 && x.find(*link).key != k {
		link = &x.find(*link).chain
	}
	return link
}

// add indexes a job that has become ready or delayed, and whose entry has its key.
func (x *keyIndex) add(r ref) {
	e := x.find(r)
	link := x.link(e.key)
	if first := *link; first != 0 {
		last := x.find(first).ring[before]
		e.ring = [2]ref{last, first}
		x.find(last).ring[after], x.find(first).ring[before] = r, r
		*link, e.chain = r, x.find(first).chain // a duplicate is answered with the latest
		return
	}
	*link, e.ring, e.chain = r, [2]ref{r, r}, 0
	if x.keys++; int(x.keys/chunkLen) == len(x.buckets) {
		x.buckets = append(x.buckets, new([chunkLen]ref))
	}
	x.rehash(x.keys &^ (1 << (bits.Len32(uint32(x.keys)) - 1))) // the bucket that the new one splits
}

// remove takes a job out of the index, if it is there. Its entry keeps its key.
func (x *keyIndex) remove(r ref) {
	e := x.find(r)
	if e == nil || e.ring[after] == 0 {
		return
	}
	link, ring := x.link(e.key), e.ring
	if e.ring = [2]ref{}; ring[after] != r {
		x.find(ring[before]).ring[after], x.find(ring[after]).ring[before] = ring[after], ring[before]
		if *link == r {
			*link, x.find(ring[after]).chain = ring[after], e.chain
		}
		return
	}
	*link = e.chain
	x.keys--
	x.rehash(x.keys + 1)
	if n := len(x.buckets) - 1; n > int(x.keys/chunkLen)+1 { // one empty page is kept, as in the table
		x.buckets[n] = nil
		x.buckets = x.buckets[:n]
	}
}

// forget drops the key of a job that is not in the index.
func (x *keyIndex) forget(r ref) {
	if e := x.find(r); e != nil {
		*e = keyEntry{}
	}
}

// moved follows a job's move to the place of one that was forgotten.
func (x *keyIndex) moved(from, to ref) {
	old := x.find(from)
	if old == nil || old.key.rule == 0 {
		return
	}
	e := x.entry(to)
	if *e = *old; e.ring[after] != 0 {
		if link := x.link(e.key); *link == from {
			*link = to
		}
		if e.ring[after] == from {
			e.ring = [2]ref{to, to}
		} else {
			x.find(e.ring[before]).ring[after], x.find(e.ring[after]).ring[before] = to, to
		}
	}
	*old = keyEntry{}
}

// rehash redistributes a bucket's rings after the number of buckets has changed.
func (x *keyIndex) rehash(b ref) {
	r := *x.bucket(b)
	*x.bucket(b) = 0
	for r != 0 {
		e := x.find(r)
		head := x.bucketOf(e.key)
		r, e.chain, *head = e.chain, *head, r
	}
}
