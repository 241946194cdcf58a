package tube

import "beanpole/internal/linearhash"

// A ref is a job's place in the table. Zero is no job.
type ref = linearhash.Ref

const (
	chunkLen = 2048
	jobBytes = 92 // a job and its bucket

	sideNodeBytes = 32
	pointerBytes  = 8
	numberBytes   = 8

	hashMultiplier = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
)

// A chunk has what only some jobs need, for chunkLen places. Each field is nil until one of
// their jobs does.
type chunk struct {
	keys    *[chunkLen]keyEntry
	sides   [indexes - 1]*[chunkLen]sideNode
	groups  *[chunkLen]*keyedGroup
	columns [columns]*[chunkLen]int64
	counts  *[chunkLen]jobCounts
}

// The table stores the jobs without gaps, and finds them by id.
//
// The last job moves into the place of a removed one, so memory stays in
// proportion to the number of jobs whatever the order of deletes. A ref or *job
// is therefore stale after any removal.
type table struct {
	rows      []*[chunkLen]job // each fills whole pages of memory
	chunks    []*chunk         // beside the rows
	buckets   linearhash.Buckets
	keyChunks int   // those that have keys
	sideBytes int64 // of their sides, groups, columns and counts
	last      ref   // also the number of jobs; place zero is a blank job
}

func newTable() table {
	return table{rows: []*[chunkLen]job{new([chunkLen]job)}, chunks: []*chunk{new(chunk)}, buckets: linearhash.New()}
}

func (t *table) at(r ref) *job { return &t.rows[r/chunkLen][r%chunkLen] }

func (t *table) bucketOf(id uint64) *ref { return t.buckets.Head(linearhash.OfID(id)) }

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
		t.rows, t.chunks = append(t.rows, new([chunkLen]job)), append(t.chunks, new(chunk))
	}
	t.index(t.buckets.Grow(r))
	j, head := t.at(r), t.bucketOf(id)
	*j = job{}
	j.id, j.chain, *head = id, *head, r
	return r
}

// remove frees a place. If a job has moved into it, remove returns where from.
func (t *table) remove(r ref) (movedFrom ref) {
	*t.link(t.at(r).id) = t.at(r).chain
	if r != t.last {
		movedFrom = t.last
		*t.link(t.at(movedFrom).id) = r
		if *t.at(r) = *t.at(movedFrom); t.at(r).counts == spilled {
			t.spill(r, t.spilledCounts(movedFrom))
		}
	}
	if t.sideBytes > 0 {
		t.moveNumbers(t.last, r)
	}
	t.last--
	t.index(t.buckets.Shrink(t.last))
	// One empty chunk is kept. Otherwise a queue whose size hovers at the edge of a
	// chunk would allocate for each job.
	if n := len(t.chunks) - 1; n > int(t.last/chunkLen)+1 {
		t.uncharge(t.chunks[n])
		t.rows[n], t.chunks[n] = nil, nil
		t.rows, t.chunks = t.rows[:n], t.chunks[:n]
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
	if c.counts != nil {
		bytes += jobCountsBytes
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

// index puts each job of a chain into its bucket.
func (t *table) index(r ref) {
	for r != 0 {
		j := t.at(r)
		head := t.bucketOf(j.id)
		r, j.chain, *head = j.chain, *head, r
	}
}
