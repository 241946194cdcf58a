package tube

import (
	"hash/maphash"

	"beanpole/internal/linearhash"
)

// A keyEntry is a job's part in the index of unique keys. It lies at the job's
// place in the table, and keeps its key while the job is reserved or buried.
type keyEntry struct {
	key   indexKey
	twins [2]ref // its children in the tree of the waiting jobs with this key
	chain ref    // for the root of such a tree: the next root in its bucket
}

const keyEntryBytes = 32

// A keyIndex finds the ready and delayed jobs of unique tubes by their fingerprints.
//
// It takes about 36 bytes a job, where Go's maps would take more than a small job itself.
type keyIndex struct {
	jobs    *table
	seed    maphash.Seed
	buckets linearhash.Buckets
	keys    ref // the number of trees
	// deferred keeps the index empty until build.
	deferred bool
}

func newKeyIndex(jobs *table) keyIndex {
	return keyIndex{jobs: jobs, seed: maphash.MakeSeed(), buckets: linearhash.New()}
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
	return int64(x.jobs.keyChunks)*chunkLen*keyEntryBytes + int64(x.keys)*linearhash.BucketBytes
}

func (x *keyIndex) bucketOf(k indexKey) *ref { return x.buckets.Head(maphash.Comparable(x.seed, k)) }

// link returns the address of the ref that points to a key's first job. That ref is zero
// if no ready or delayed job has the key.
func (x *keyIndex) link(k indexKey) *ref {
	link := x.bucketOf(k)
	for *link != 0 && x.find(*link).key != k {
		link = &x.find(*link).chain
	}
	return link
}

// belongs reports whether a job is one for the index. Between enter and leave, it is there.
func (x *keyIndex) belongs(r ref) bool {
	e := x.find(r)
	return e != nil && !x.deferred && e.key.comparable() && x.jobs.at(r).state.waiting()
}

// add indexes a job that has entered a state, if it belongs here. A key that was read by an
// earlier rule is indexed too, since that rule may come back.
func (x *keyIndex) add(r ref) {
	if x.belongs(r) && x.insert(r) {
		x.grow()
	}
}

// insert leaves the number of buckets as it is.
func (x *keyIndex) insert(r ref) (isNewKey bool) {
	e := x.find(r)
	e.key.delayBy(x.jobs.at(r).currentDelay())
	link := x.link(e.key)
	isNewKey = *link == 0
	x.addTwin(link, r)
	return isNewKey
}

// remove undoes add. The job's entry keeps its key.
func (x *keyIndex) remove(r ref) {
	if !x.belongs(r) {
		return
	}
	root := x.link(x.find(r).key)
	if link := x.linkTo(root, r, r); !x.removeTwin(link) && link == root {
		x.shrink()
	}
}

func (x *keyIndex) grow() {
	x.keys++
	x.relink(x.buckets.Grow(x.keys))
}

func (x *keyIndex) shrink() {
	x.keys--
	x.relink(x.buckets.Shrink(x.keys))
}

// build indexes all jobs of a deferred index. It begins with a bucket for each, which spares
// the splitting, and with it most of the cache misses.
func (x *keyIndex) build() {
	if x.deferred = false; x.jobs.keyChunks == 0 {
		return
	}
	for r := ref(1); r <= x.jobs.last; r++ {
		if x.belongs(r) {
			x.grow()
		}
	}
	twins := 0
	for r := ref(1); r <= x.jobs.last; r++ {
		if x.belongs(r) && !x.insert(r) {
			twins++
		}
	}
	for range twins {
		x.shrink()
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
	if *x.entry(to) = *old; x.belongs(to) {
		*x.linkTo(x.link(old.key), from, to) = to
	}
	*old = keyEntry{}
}

// relink puts each tree of a chain into its bucket.
func (x *keyIndex) relink(r ref) {
	for r != 0 {
		e := x.find(r)
		head := x.bucketOf(e.key)
		r, e.chain, *head = e.chain, *head, r
	}
}
