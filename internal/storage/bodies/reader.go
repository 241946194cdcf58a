package bodies

import (
	"errors"
	"slices"
)

const (
	// MaxReads is how many batches are read at once. Each takes a thread and a descriptor.
	MaxReads = 8
	// share is what the fetches of one purpose may hold even if memory is short, unless
	// a single one needs more.
	share = 4 << 20
)

// The reader runs the fetches. A job is located only when its fetch begins, since
// compaction may move it until then.
type reader struct {
	jobs   Jobs
	config Config

	queues  [purposes][]*Fetch // oldest first
	claims  [purposes]int64
	batches []*batch
	held    map[uint64]*Read // by job, also those that are running
	bytes   int64            // of those

	later laterReads

	// These are for the next deliver.
	finished []*Read
	complete []*Fetch

	count, countedBytes uint64
}

func newReader(jobs Jobs, config Config) reader {
	return reader{jobs: jobs, config: config, held: map[uint64]*Read{}}
}

// next returns the queue whose first fetch may begin, or nil.
func (r *reader) next() *[]*Fetch {
	for p := 0; p < purposes && len(r.batches) < MaxReads; p++ {
		if q := &r.queues[p]; len(*q) > 0 && r.mayBegin((*q)[0]) {
			return q
		}
	}
	return nil
}

func (r *reader) mayBegin(f *Fetch) bool {
	held := r.claims[f.purpose]
	return f.released || f.purpose == small || f.purpose == ForUpkeep || held == 0 || held+f.bytes <= share ||
		r.config.MayHold == nil || r.config.MayHold(held+f.bytes)
}

func (r *reader) start() {
	for q := r.next(); q != nil; q = r.next() {
		f := (*q)[0]
		if (*q)[0], *q = nil, (*q)[1:]; !f.released {
			r.begin(f)
		}
	}
}

// begin starts one batch for those of a fetch's bodies that no other is getting.
func (r *reader) begin(f *Fetch) {
	f.begun = true
	r.claims[f.purpose] += f.bytes
	var unread []*Read
	for _, id := range f.ids {
		read := r.held[id]
		if read == nil || read.finished && read.Err != nil {
			job := r.jobs.Describe(id)
			if job == nil {
				continue
			}
			read = r.newRead(id, r.config.Disk.Locate(job.Receipt))
			unread = append(unread, read)
		}
		r.join(f, read)
	}
	r.run(f, unread)
}

// newRead returns a read that holds itself until it has been delivered.
func (r *reader) newRead(id uint64, at Place) *Read {
	read := &Read{ID: id, Place: at, holders: 1}
	r.held[id] = read
	r.bytes += at.Length + bodyOverhead
	return read
}

func (r *reader) join(f *Fetch, read *Read) {
	read.holders++
	read.toCache = read.toCache || f.toCache
	if f.reads = append(f.reads, read); !read.finished {
		read.waiters = append(read.waiters, f)
		f.unfinished++
	}
}

func (r *reader) run(f *Fetch, unread []*Read) {
	if f.unfinished == 0 {
		r.complete = append(r.complete, f)
	}
	r.runBatch(unread)
}

func (r *reader) runBatch(unread []*Read) {
	if len(unread) > 0 {
		b := newBatch(r.config.Disk, unread)
		r.batches = append(r.batches, b)
		r.config.Background(b.wait)
	}
}

func (r *reader) letGo(read *Read) {
	if read.holders--; read.holders == 0 {
		if r.bytes -= read.Length + bodyOverhead; r.held[read.ID] == read {
			delete(r.held, read.ID)
		}
	}
}

func (r *reader) wait(f *Fetch) {
	if q := &r.queues[f.purpose]; !f.begun {
		*q = slices.DeleteFunc(*q, func(other *Fetch) bool { return other == f })
		r.begin(f)
	}
	for _, b := range r.batches {
		if slices.ContainsFunc(b.reads, func(read *Read) bool { return slices.Contains(read.waiters, f) }) {
			b.wait()
		}
	}
	r.collect()
	f.ready = true
}

// collect takes in the batches that have ended.
func (r *reader) collect() {
	r.batches = slices.DeleteFunc(r.batches, func(b *batch) bool {
		if !b.done.Load() {
			return false
		}
		for _, read := range b.reads {
			if errors.Is(read.Err, ErrLater) {
				r.later.reads = append(r.later.reads, read)
			} else {
				r.finish(read)
			}
		}
		return true
	})
}

func (r *reader) finish(read *Read) {
	r.count, r.countedBytes = r.count+1, r.countedBytes+uint64(len(read.Body))
	for _, f := range read.waiters {
		if f.unfinished--; f.unfinished == 0 {
			r.complete = append(r.complete, f)
		}
	}
	read.finished, read.waiters = true, nil
	r.finished = append(r.finished, read)
}

// deliver shows each read that has ended, and then ends the fetches.
func (r *reader) deliver(review func(*Read)) {
	r.collect()
	for len(r.finished) > 0 { // a review may wait for more
		read := r.finished[0]
		r.finished[0], r.finished = nil, r.finished[1:]
		review(read)
		r.letGo(read)
	}
	for len(r.complete) > 0 {
		f := r.complete[0]
		r.complete[0], r.complete = nil, r.complete[1:]
		f.end()
	}
}

// hasWork counts the batches that have ended, since the loop may have used up their
// wake-ups in the same pass.
func (r *reader) hasWork() bool {
	return len(r.finished)+len(r.complete) > 0 || r.next() != nil ||
		slices.ContainsFunc(r.batches, func(b *batch) bool { return b.done.Load() })
}

// Needs reports whether a read may still need a file, or any before it.
func (s *Store) Needs(file uint64) bool {
	return s.rescues.need(file) ||
		slices.ContainsFunc(s.reader.batches, func(b *batch) bool { return b.reads[0].File <= file && !b.done.Load() })
}

// WaitForReads returns once nothing Needs a file. It gives up the rescues that have not begun.
func (s *Store) WaitForReads(file uint64) {
	s.rescues.giveUp(file)
	for _, b := range s.reader.batches {
		if b.reads[0].File <= file {
			b.wait()
		}
	}
}

// AwaitsMemory reports whether a client's fetch may be waiting for others to be released.
func (s *Store) AwaitsMemory() bool {
	return len(s.reader.queues[ForWorker])+len(s.reader.queues[ForInspect]) > 0
}
