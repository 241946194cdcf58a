package journal

import (
	"iter"
	"slices"

	"beanpole/tube"
)

const (
	// MaxReads is how many reads run at once. Each takes a thread and a descriptor.
	MaxReads = 8
	// maxFetched is the bytes of fetched bodies above which no more reads begin.
	maxFetched = 12 << 20
	// batchBytesToRead is about what one read gets, if there is that much to read.
	batchBytesToRead = 1 << 20
	// bodyOverhead is what it takes to fetch a body, beside its bytes.
	bodyOverhead = 256
)

// A Fetch brings the bodies of some absent jobs from the log, and lends them to the
// scheduler until it is released.
type Fetch struct {
	journal *Journal
	ids     []uint64
	done    func(*Fetch)

	bodies     []*storedBody // once it has begun
	unfinished int           // of those
	begun      bool
	delivered  bool
	released   bool
}

// fetches is the journal's state of reading. A job is looked up only when its fetch
// begins, since compaction may move it until then.
type fetches struct {
	queued   []*Fetch // to begin, oldest first
	complete []*Fetch // to be delivered
	reads    []*read
	fetched  map[uint64]*storedBody // by id, those being read too

	startRead func(run func())

	fetchedBytes         int64
	readCount, readBytes uint64
}

var _ tube.BodyReader = (*Journal)(nil)

// Fetch has the bodies of some jobs read in the background, from the next Commit on.
// A later Deliver calls done. By then, each job has its body, is marked as damaged, or
// was not absent when its read would have begun. The journal keeps the slice.
func (j *Journal) Fetch(ids []uint64, done func(*Fetch)) *Fetch {
	f := &Fetch{journal: j, ids: ids, done: done}
	j.queued = append(j.queued, f)
	return f
}

// Delivered reports whether done has been called.
func (f *Fetch) Delivered() bool { return f.delivered }

// Has reports whether the fetch is for a job.
func (f *Fetch) Has(id uint64) bool { return slices.Contains(f.ids, id) }

// Release ends the loan of the bodies, or cancels the fetch. It allows for nil.
func (f *Fetch) Release() {
	if f == nil || f.released {
		return
	}
	for _, b := range f.bodies {
		f.journal.letGo(b)
	}
	f.released, f.bodies = true, nil
}

// Abandon is Release for bodies that a worker will soon want again. Those that are
// being read go into the cache, so that even a very slow disk gets them there.
func (f *Fetch) Abandon() {
	if f.begun && !f.delivered {
		f.done = f.journal.fill
	} else {
		f.Release()
	}
}

func (f *Fetch) bytes() (sum int64) {
	for _, b := range f.bodies {
		sum += b.length + bodyOverhead
	}
	return sum
}

// wait does the work of a fetch now, however long the disk takes. It does not deliver it.
func (f *Fetch) wait() {
	j := f.journal
	if i := slices.Index(j.queued, f); i >= 0 {
		j.queued = slices.Delete(j.queued, i, i+1)
		j.begin(f)
	}
	for _, r := range j.reads {
		if slices.ContainsFunc(r.bodies, func(b *storedBody) bool { return slices.Contains(b.waiters, f) }) {
			r.wait()
		}
	}
	j.collectReads()
}

func (j *Journal) letGo(b *storedBody) {
	if b.holders--; b.holders == 0 {
		j.fetchedBytes -= b.length + bodyOverhead
		if j.fetched[b.id] == b {
			delete(j.fetched, b.id)
		}
	}
}

// Fetched returns a body that a fetch holds.
func (j *Journal) Fetched(id uint64) (body []byte, ok bool) {
	if b := j.fetched[id]; b != nil && b.finished && b.err == nil {
		return b.data, true
	}
	return nil, false
}

// FetchMemory returns the bytes that fetches hold.
func (j *Journal) FetchMemory() int64 { return j.fetchedBytes }

func (j *Journal) canBeginFetch() bool {
	return len(j.queued) > 0 && len(j.reads) < MaxReads && j.fetchedBytes < maxFetched &&
		(j.config.MayRead == nil || j.config.MayRead())
}

func (j *Journal) beginFetches() {
	for j.canBeginFetch() {
		f := j.queued[0]
		if j.queued[0], j.queued = nil, j.queued[1:]; !f.released {
			j.begin(f)
		}
	}
}

// begin starts one read for those of a fetch's bodies that no other is getting.
func (j *Journal) begin(f *Fetch) {
	f.begun = true
	var unread []*storedBody
	for _, id := range f.ids {
		b := j.fetched[id]
		if b == nil || b.finished && b.err != nil {
			if b = j.locate(id); b == nil {
				continue
			} else if !b.finished {
				b.holders++ // the read's own hold
				unread = append(unread, b)
			}
		}
		b.holders++
		if f.bodies = append(f.bodies, b); !b.finished {
			b.waiters = append(b.waiters, f)
			f.unfinished++
		}
	}
	if f.unfinished == 0 {
		j.complete = append(j.complete, f)
	}
	if len(unread) > 0 {
		_ = j.log.Flush() // the log keeps its error
		r := newRead(j.config.Dir, unread)
		j.reads = append(j.reads, r)
		j.startRead(r.wait)
	}
}

// locate returns nil if a job has its body, or has gone.
func (j *Journal) locate(id uint64) *storedBody {
	job := j.scheduler.Describe(id)
	if job == nil || !job.Absent {
		return nil
	}
	b := &storedBody{id: id, segment: j.number(job.Receipt), offset: job.Receipt.Offset, length: int64(job.Receipt.Size)}
	if job.Damage == tube.Lost {
		b.finished, b.err = true, errLost
	}
	j.fetched[id] = b
	j.fetchedBytes += b.length + bodyOverhead
	return b
}

// collectReads takes in the reads that have ended. It does not call the scheduler.
func (j *Journal) collectReads() {
	j.reads = slices.DeleteFunc(j.reads, func(r *read) bool {
		if !r.done.Load() {
			return false
		}
		for _, b := range r.bodies {
			j.readCount, j.readBytes = j.readCount+1, j.readBytes+uint64(len(b.data))
			for _, f := range b.waiters {
				if f.unfinished--; f.unfinished == 0 {
					j.complete = append(j.complete, f)
				}
			}
			b.finished, b.waiters = true, nil
			j.letGo(b)
		}
		return true
	})
}

// canDeliver counts the reads that have ended since the last Deliver. The loop may have
// used up their wake-ups in the same pass.
func (j *Journal) canDeliver() bool {
	return len(j.complete) > 0 || slices.ContainsFunc(j.reads, func(r *read) bool { return r.done.Load() })
}

// Deliver ends the fetches whose reads have ended. It may change the scheduler, so it
// must be called between commands.
func (j *Journal) Deliver() {
	j.collectReads()
	for len(j.complete) > 0 {
		f := j.complete[0]
		j.complete[0], j.complete = nil, j.complete[1:]
		for _, b := range f.bodies {
			j.reviewDamage(b)
		}
		if f.delivered = true; !f.released {
			f.done(f)
		}
	}
}

// isBeingRead reports whether a read may still need the oldest segment.
func (j *Journal) isBeingRead() bool {
	return slices.ContainsFunc(j.reads, func(r *read) bool { return r.bodies[0].segment == j.oldest && !r.done.Load() })
}

// awaitReadsOfOldest returns once no read needs the oldest segment.
func (j *Journal) awaitReadsOfOldest() {
	for _, r := range j.reads {
		if r.bodies[0].segment == j.oldest {
			r.wait()
		}
	}
}

// firstBatch returns the first of some jobs, with about so many bytes of absent bodies.
func (j *Journal) firstBatch(ids iter.Seq[uint64], bytes int) (batch []uint64) {
	for id := range ids {
		batch, bytes = append(batch, id), bytes-bodyOverhead
		if job := j.scheduler.Describe(id); job != nil && job.Absent {
			bytes -= int(job.Size)
		}
		if bytes <= 0 {
			break
		}
	}
	return batch
}
