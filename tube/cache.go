package tube

import "math"

// A BodyReader is a Journal that can read bodies back, so that the scheduler need
// not hold them all. See BodyCache.
type BodyReader interface {
	// Fetched returns a body that has been read and is still held. It must not wait.
	Fetched(id uint64) (body []byte, ok bool)
}

// A BodyCache is a scheduler as its BodyReader sees it.
//
// Once it has a limit, the scheduler drops bodies that the journal has stored, and
// their jobs are Absent. It still does no I/O. A reserve of such a job is Offered, and
// its Accept succeeds once the reader has fetched the body. The reader also takes
// ReadAhead and Deferred from here. Which bodies a scheduler holds is its own affair,
// so one with a limit cannot be kept equal to a copy.
type BodyCache Scheduler

// BodyCache returns the scheduler's cache.
func (s *Scheduler) BodyCache() *BodyCache { return (*BodyCache)(s) }

// BodyCacheStats describes a BodyCache.
type BodyCacheStats struct {
	Limit, Bytes    int64
	Absent, Damaged int    // jobs
	Hits, Misses    uint64 // reservations that found their body in memory, and that did not
}

// absentSlot is the slot of a job whose body is only in the journal.
const absentSlot = math.MaxUint32

func (j *job) absent() bool { return j.slot == absentSlot }

const idBytes = 8

// A cache decides which bodies stay in memory.
type cache struct {
	limit int64 // zero for none
	// order has the ids of the jobs with a body, in the order in which they got it. The
	// ids of deleted jobs are dropped only as they come to the front.
	order        []uint64
	readAhead    []uint64
	hits, misses uint64
}

// SetLimit bounds the bytes of the bodies in memory. It must come before the jobs get
// their receipts, and at most once.
func (c *BodyCache) SetLimit(bytes int64) {
	c.store.cache.limit = bytes
	for r := ref(1); r <= c.jobs.last && bytes > 0; r++ {
		if j := c.jobs.at(r); !j.absent() && j.size > 0 {
			c.store.cache.order = append(c.store.cache.order, j.id)
		}
	}
	c.store.trimCache()
}

// Stats returns the cache's counters.
func (c *BodyCache) Stats() BodyCacheStats {
	js := c.store
	return BodyCacheStats{js.cache.limit, js.cachedBytes(), js.bodies.absent, len(js.damage), js.cache.hits, js.cache.misses}
}

// HasAbsent reports whether any job's body is only in the journal.
func (c *BodyCache) HasAbsent() bool { return c.store.bodies.absent > 0 }

// Fill copies a body that the reader has fetched into the cache.
func (c *BodyCache) Fill(id uint64) {
	if r := c.jobs.find(id); r != 0 {
		c.store.fill(r)
	}
}

func (js *jobStore) fill(r ref) {
	j := js.jobs.at(r)
	// A job that awaits its keys stays absent, which is how a snapshot tells of that.
	if !j.absent() || int64(j.size) > js.cache.limit/2 || js.tubes.tubeOf(j).deferred > 0 || js.damage[j.id].Damage != Intact {
		return
	}
	if body, ok := js.body(j); ok {
		js.bodies.free(&js.jobs, j)
		js.bodies.store(r, j, body)
		js.keep(j)
	}
}

// body returns a job's body if it is in memory, or the reader has it. It is valid
// until the next call of any method.
func (js *jobStore) body(j *job) (body []byte, ok bool) {
	if !j.absent() {
		return js.bodies.load(j), true
	}
	if reader, ok := js.journal.(BodyReader); ok {
		return reader.Fetched(j.id)
	}
	return nil, false
}

// readsBodies reports whether any job is absent, or may become so. A scheduler without
// a limit has absent jobs if it was restored from one with a limit, or if bodies are Lost.
func (js *jobStore) readsBodies() bool { return js.cache.limit > 0 || js.bodies.absent > 0 }

func (js *jobStore) lacksBody(j *job) bool {
	if !j.absent() {
		return false
	}
	_, ok := js.body(j)
	return !ok
}

func (js *jobStore) cachedBytes() int64 {
	return js.bodies.bytes + js.bodies.large.bytes + int64(len(js.cache.order))*idBytes
}

// hasSpareRoom reports whether a body can stay though nobody may want it soon. Such
// bodies get half of the cache, so that a backlog leaves room for the queues that move.
func (js *jobStore) hasSpareRoom(size int) bool {
	return js.cachedBytes()+int64(size) <= js.cache.limit/2
}

// cacheNew keeps or drops the body of a job that has just been put and recorded.
func (js *jobStore) cacheNew(t *tube, r ref) {
	switch j := js.jobs.at(r); {
	case j.size == 0:
	case js.hasSpareRoom(0), j.state == Ready && js.isNearFront(t, r):
		js.keep(j)
	default:
		js.bodies.drop(&js.jobs, j)
	}
}

// isNearFront estimates whether a new ready job will be reserved before the cache has turned over.
func (js *jobStore) isNearFront(t *tube, r ref) bool {
	q, size := &t.queues[Ready], int64(js.jobs.at(r).size)
	if g := js.jobs.groupOf(r); g != nil {
		q = g.ready
	}
	ahead := int64(q.len)
	if q.end[after] != r { // it is more urgent than the backlog
		ahead = 1
	}
	return ahead*size <= js.cache.limit/4 || q.len == 1 && t.firstWaiter() != nil && size <= js.cache.limit
}

// keep notes that a job has a body in memory, and drops the oldest to keep the limit.
func (js *jobStore) keep(j *job) {
	c := &js.cache
	c.order = append(c.order, j.id)
	const slack = 64
	for turns := 2; turns > 0 && len(c.order) > 2*(int(js.jobs.last)-js.bodies.absent)+slack; turns-- {
		if r := js.takeOldest(); r != 0 {
			c.order = append(c.order, js.jobs.at(r).id)
		}
	}
	js.trimCache()
}

func (js *jobStore) trimCache() {
	for c := &js.cache; js.cachedBytes() > c.limit && len(c.order) > 0; {
		if r := js.takeOldest(); r != 0 {
			oldest := js.jobs.at(r)
			if js.bodies.drop(&js.jobs, oldest); oldest.state == Ready {
				js.tubes.tubeOf(oldest).readAhead.window /= 2 // it was read too early
			}
		}
	}
}

func (js *jobStore) takeOldest() ref {
	id := js.cache.order[0]
	js.cache.order = js.cache.order[1:]
	if r := js.jobs.find(id); r != 0 && !js.jobs.at(r).absent() {
		return r
	}
	return 0
}
