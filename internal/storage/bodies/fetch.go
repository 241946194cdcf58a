package bodies

import (
	"iter"
	"slices"

	"beanpole/tube"
)

// A Purpose is what bodies are fetched for. Each has a queue and a share of memory of its
// own, so that none can keep another waiting by holding on to what it has.
type Purpose uint8

// The purposes, in the order in which their reads begin.
const (
	small      Purpose = iota // any fetch of a client that holds no more than its buffers do
	ForWorker                 // the reply to a reserve
	ForUpkeep                 // the server's own work, of which each kind holds one batch at most
	ForInspect                // peeks, searches and filters

	purposes = 4
)

const (
	// BatchBytes is about what one fetch should get, if there is that much to read.
	BatchBytes = 1 << 20
	// bodyOverhead is what it takes to fetch a body, beside its bytes.
	bodyOverhead = 256
)

// A Fetch brings the bodies of some jobs into memory, and holds them until it is released.
// Its methods, but for Wait, allow for nil.
type Fetch struct {
	reader  *reader
	purpose Purpose
	ids     []uint64
	bytes   int64 // its claim on its purpose's share
	done    func()

	reads      []*Read // once it has begun
	unfinished int     // of those
	toCache    bool

	begun, ready, released bool
}

// Fetch has some bodies read, from the next Start on, and keeps the slice. A later Deliver calls
// done, which may be nil. By then each job has gone, is damaged, has its body, or had it in
// the cache when the read began. Such a body may have left again.
func (s *Store) Fetch(purpose Purpose, ids []uint64, done func()) *Fetch {
	f := &Fetch{reader: &s.reader, purpose: purpose, ids: slices.DeleteFunc(ids, s.cache.has), done: done}
	// The history wants a worker's body again. And if the disk is very slow, the next reserve does.
	f.toCache = purpose == ForWorker
	for _, id := range f.ids {
		if job := s.jobs.Describe(id); job != nil {
			f.bytes += int64(job.Size)
		}
	}
	if purpose != ForUpkeep && f.bytes <= maxReused {
		f.purpose = small
	}
	s.reader.queues[f.purpose] = append(s.reader.queues[f.purpose], f)
	return f
}

// Batch returns the first of some jobs, with about so many bytes of bodies.
func Batch(jobs iter.Seq[*tube.Job], bytes int) (ids []uint64) {
	for job := range jobs {
		if ids, bytes = append(ids, job.ID), bytes-bodyOverhead-int(job.Size); bytes <= 0 {
			break
		}
	}
	return ids
}

// Purpose returns whose share the fetch counts towards.
func (f *Fetch) Purpose() Purpose { return f.purpose }

// Pending reports whether the fetch has yet to end.
func (f *Fetch) Pending() bool { return f != nil && !f.ready }

func (f *Fetch) end() {
	if f.ready = true; !f.released && f.done != nil {
		f.done()
	}
}

// Err returns why a job's body could not be read, if that is so.
func (f *Fetch) Err(id uint64) error {
	if f == nil {
		return nil
	}
	if i := slices.IndexFunc(f.reads, func(r *Read) bool { return r.ID == id && r.finished }); i >= 0 {
		return f.reads[i].Err
	}
	return nil
}

// Wait does the work of a fetch now, however long the disk takes.
func (f *Fetch) Wait() { f.reader.wait(f) }

// Drop lets go of the bodies, but keeps their claim on the purpose's share until Release.
// It is for a caller who now accounts for them.
func (f *Fetch) Drop() {
	if f != nil {
		for _, r := range f.reads {
			f.reader.letGo(r)
		}
		f.reads = nil
	}
}

// Release ends or cancels a fetch.
func (f *Fetch) Release() {
	if f == nil || f.released {
		return
	}
	if f.Drop(); f.begun {
		f.reader.claims[f.purpose] -= f.bytes
	}
	f.released = true
}
