package tube

import "math/bits"

// A ref is a job's place in the table. Zero is no job.
type ref uint32

const (
	chunkLen = 2048
	jobBytes = 108 // a job and its bucket

	sideNodeBytes = 32
	pointerBytes  = 8
	numberBytes   = 8

	hashMultiplier = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
)

type chunk struct {
	// Each of these is nil until one of the jobs needs it. They come first, since the
	// collector scans an object only up to its last pointer.
	keys    *[chunkLen]keyEntry
	sides   [indexes - 1]*[chunkLen]sideNode
	groups  *[chunkLen]*keyedGroup
	columns [columns]*[chunkLen]int64

	jobs    [chunkLen]job
	buckets [chunkLen]ref
}

// The table stores the jobs without gaps, and finds them by id.
//
// The last job moves into the place of a removed one, so memory stays in
// proportion to the number of jobs whatever the order of deletes. A ref or *job
// is therefore stale after any removal.
//
// The index is a linear hash with one bucket for each place. It grows and
// shrinks a bucket at a time, and never stops to rehash.
type table struct {
	chunks    []*chunk
	keyChunks int   // those that have keys
	sideBytes int64 // of their sides, groups and columns
	last      ref   // also the number of jobs; place zero is a blank job
}

func newTable() table { return table{chunks: []*chunk{new(chunk)}} }

func (t *table) at(r ref) *job { return &t.chunks[r/chunkLen].jobs[r%chunkLen] }

func (t *table) bucket(b ref) *ref { return &t.chunks[b/chunkLen].buckets[b%chunkLen] }

// bucketOf keeps runs of 256 ids together, for the cache's sake, and scatters
// the runs, so that ids a fixed step apart don't collide.
func (t *table) bucketOf(id uint64) *ref {
	mask := ref(1)<<bits.Len32(uint32(t.last)) - 1
	b := ref(id+(id>>8)*hashMultiplier>>32) & mask
	if b > t.last {
		b &= mask >> 1
	}
	return t.bucket(b)
}

// link returns the address of the ref that points to a job in its bucket's chain.
// That ref is zero if there is no such job.
func (t *table) link(id uint64) *ref {
	link := t.bucketOf(id)
	for *link != 0 && t.at(*link).id != id {
		link = &t.at(*link).chain
	}
	return link
}

func (t *table) find(id uint64) ref { return *t.link(id) }

// add makes a blank job with the given id.
func (t *table) add(id uint64) ref {
	t.last++
	r := t.last
	if int(r/chunkLen) == len(t.chunks) {
		t.chunks = append(t.chunks, new(chunk))
	}
	t.rehash(r &^ (1 << (bits.Len32(uint32(r)) - 1))) // the bucket that the new one splits
	*t.at(r) = job{id: id}
	t.index(r)
	return r
}

// remove frees a place. If a job has moved into it, remove returns where from.
func (t *table) remove(r ref) (movedFrom ref) {
	*t.link(t.at(r).id) = t.at(r).chain
	if r != t.last {
		movedFrom = t.last
		*t.link(t.at(movedFrom).id) = r
		*t.at(r) = *t.at(movedFrom)
	}
	if t.sideBytes > 0 {
		t.moveNumbers(t.last, r)
	}
	t.last--
	t.rehash(t.last + 1)
	// One empty chunk is kept. Otherwise a queue whose size hovers at the edge of a
	// chunk would allocate for each job.
	if n := len(t.chunks) - 1; n > int(t.last/chunkLen)+1 {
		t.uncharge(t.chunks[n])
		t.chunks[n] = nil
		t.chunks = t.chunks[:n]
	}
	return movedFrom
}

func (t *table) uncharge(c *chunk) {
	if c.keys != nil {
		t.keyChunks--
	}
	t.sideBytes -= chunkLen * c.sideBytesPerJob()
}

func (c *chunk) sideBytesPerJob() (bytes int64) {
	if c.groups != nil {
		bytes += pointerBytes
	}
	for _, numbers := range c.columns {
		if numbers != nil {
			bytes += numberBytes
		}
	}
	for _, side := range c.sides {
		if side != nil {
			bytes += sideNodeBytes
		}
	}
	return bytes
}

// memory returns the bytes of the places that are in use, so it is zero without jobs.
func (t *table) memory() int64 {
	bytes := int64(t.last)*jobBytes + t.sideBytes
	if t.sideBytes > 0 {
		bytes -= t.chunks[0].sideBytesPerJob() // place zero
		for i := int(t.last / chunkLen); i < len(t.chunks); i++ {
			bytes -= t.chunks[i].sideBytesPerJob() * int64(min(chunkLen, (i+1)*chunkLen-1-int(t.last)))
		}
	}
	return bytes
}

// groupOf returns a job's group, or nil.
func (t *table) groupOf(r ref) *keyedGroup {
	if groups := t.chunks[r/chunkLen].groups; groups != nil {
		return groups[r%chunkLen]
	}
	return nil
}

func (t *table) setGroup(r ref, g *keyedGroup) {
	c := t.chunks[r/chunkLen]
	if c.groups == nil {
		c.groups = new([chunkLen]*keyedGroup)
		t.sideBytes += chunkLen * pointerBytes
	}
	c.groups[r%chunkLen] = g
}

// A column is a number that few jobs need, and that is zero for the others.
type column uint8

const (
	waitedColumn  column = iota // see Status
	offsetColumn                // of a Receipt, in a file of over 4 GiB
	timeoutColumn               // see Job

	columns = 3
)

func (t *table) number(col column, r ref) int64 {
	if numbers := t.chunks[r/chunkLen].columns[col]; numbers != nil {
		return numbers[r%chunkLen]
	}
	return 0
}

func (t *table) setNumber(col column, r ref, n int64) {
	c := t.chunks[r/chunkLen]
	if c.columns[col] == nil {
		if n == 0 {
			return
		}
		c.columns[col] = new([chunkLen]int64)
		t.sideBytes += chunkLen * numberBytes
	}
	c.columns[col][r%chunkLen] = n
}

// moveNumbers leaves zeroes at the place that it takes them from.
func (t *table) moveNumbers(from, to ref) {
	for col := range column(columns) {
		t.setNumber(col, to, t.number(col, from))
		t.setNumber(col, from, 0)
	}
}

func (t *table) waited(r ref) Time            { return Time(t.number(waitedColumn, r)) }
func (t *table) setWaited(r ref, waited Time) { t.setNumber(waitedColumn, r, int64(waited)) }

func (t *table) index(r ref) {
	j := t.at(r)
	head := t.bucketOf(j.id)
	j.chain, *head = *head, r
}

// rehash redistributes a bucket's jobs after the number of buckets has changed.
func (t *table) rehash(b ref) {
	r := *t.bucket(b)
	*t.bucket(b) = 0
	for r != 0 {
		next := t.at(r).chain
		t.index(r)
		r = next
	}
}
