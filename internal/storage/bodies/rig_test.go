package bodies

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"testing"

	"beanpole/tube"
)

func init() { clear(RetryPauses[:]) }

var errDisk = errors.New("input/output error")

// A rig is a store with its jobs and its disk. Reads run only when they are told to.
type rig struct {
	*Store
	t   *testing.T
	now tube.Time

	jobs   map[uint64]*tube.Job
	queues map[string][]uint64
	lastID uint64
	file   uint32 // in which new jobs lie

	faults    map[uint64]error // by job
	tries     map[uint64]int
	running   []func()
	spare     int64           // the memory that clients may hold beyond their share
	recovered map[uint64]bool // whether each was set aside
}

func newRig(t *testing.T, limit int64) *rig {
	r := &rig{
		Store: New(), t: t, jobs: map[uint64]*tube.Job{}, queues: map[string][]uint64{}, file: 1,
		faults: map[uint64]error{}, tries: map[uint64]int{}, recovered: map[uint64]bool{},
	}
	r.SetLimit(limit)
	r.Attach(r, Config{
		Disk:       r,
		Background: func(run func()) { r.running = append(r.running, run) },
		MayHold:    func(bytes int64) bool { return bytes <= r.spare },
		Recovered:  func(id uint64, wasSetAside bool) { r.recovered[id] = wasSetAside },
	})
	return r
}

func (r *rig) Describe(id uint64) *tube.Job { return r.jobs[id] }
func (r *rig) JobCount() int                { return len(r.jobs) }
func (r *rig) Name(uint64) string           { return "file" }

func (r *rig) InServiceOrder(name string) iter.Seq[*tube.Job] {
	return func(yield func(*tube.Job) bool) {
		for _, id := range r.queues[name] {
			if job := r.jobs[id]; job != nil && !yield(job) {
				return
			}
		}
	}
}

func (r *rig) Locate(at tube.Receipt) Place {
	return Place{File: uint64(at.File), Offset: at.Offset, Length: int64(at.Size)}
}

func (r *rig) Read(reads []*Read) {
	for _, read := range reads {
		r.tries[read.ID]++
		if read.Body, read.Err = nil, r.faults[read.ID]; read.Err == nil {
			read.Body = bodyOf(uint64(read.Offset), int(read.Length))
		}
	}
}

func bodyOf(id uint64, size int) []byte { return bytes.Repeat([]byte{byte(id)}, size) }

// put adds some jobs to a tube.
func (r *rig) put(name string, count, size int) (ids []uint64) {
	for range count {
		r.lastID++
		id := r.lastID
		r.jobs[id] = &tube.Job{ID: id, Tube: name, Size: uint32(size), Receipt: tube.Receipt{File: r.file, Size: uint32(size), Offset: int64(id)}}
		r.Add(id, bodyOf(id, size), len(r.queues[name]))
		r.queues[name], ids = append(r.queues[name], id), append(ids, id)
	}
	return ids
}

func (r *rig) delete(id uint64) {
	delete(r.jobs, id)
	r.Remove(id)
}

func (r *rig) fetch(purpose Purpose, ids ...uint64) *Fetch {
	return r.Fetch(purpose, slices.Clone(ids), nil)
}

// pass begins the reads that are due, and ends them.
func (r *rig) pass() {
	r.Start(r.now)
	for _, run := range r.running {
		run()
	}
	r.running = nil
	r.Deliver(r.now)
}

// rest does what a loop does that is woken only by reads and by NextWork.
func (r *rig) rest(span tube.Time) {
	r.t.Helper()
	end := r.now + span
	for range 1000 {
		if len(r.running) == 0 && r.NextWork() > end {
			r.now = end
			return
		}
		if len(r.running) == 0 {
			r.now = max(r.now, r.NextWork())
		}
		r.pass()
	}
	r.t.Fatal("the store does not come to rest")
}

// work has a worker take and delete the next job of a tube.
func (r *rig) work(name string) {
	r.t.Helper()
	id := r.queues[name][0]
	r.queues[name] = r.queues[name][1:]
	_, hit := r.Get(id)
	if r.Served(r.jobs[id], hit); !hit {
		f := r.fetch(ForWorker, id)
		defer f.Release()
		for f.Pending() {
			r.pass()
		}
	}
	r.expectBody(id)
	r.delete(id)
}

func (r *rig) expectBody(id uint64) {
	r.t.Helper()
	if body, ok := r.Bytes(id); !ok || !bytes.Equal(body, bodyOf(id, int(r.jobs[id].Size))) {
		r.t.Fatalf("job %d has no body, or another's", id)
	}
}

func (r *rig) expectNothingHeld() {
	r.t.Helper()
	if held := r.Memory() - r.Stats().Bytes; held != 0 || len(r.reader.held) > 0 || r.reader.claims != [purposes]int64{} {
		r.t.Errorf("%d bytes are held outside the cache, with the claims %d", held, r.reader.claims)
	}
}
