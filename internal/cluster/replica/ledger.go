package replica

import (
	"errors"
	"slices"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/engine"
	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

// A ledger knows where the bodies of one scheduler's jobs are. It is that scheduler's journal
// only for the receipts, of which one with the file zero is for a body that no file has.
type ledger struct {
	scheduler *tube.Scheduler
	store     *bodies.Store

	known map[uint32]bool  // the files whose whole indexes have been taken in
	live  map[uint32]int64 // the bytes that jobs need of each file
	total int64            // of all jobs, wherever they are
	// wanted are the jobs whose bodies should be in a file, and are missing or damaged there.
	wanted []uint64
}

// newLedger takes over a state whose bodies are all in memory, or all in files.
func newLedger(state *engine.Restored) *ledger {
	l := &ledger{scheduler: state.Scheduler(), store: state.Bodies(), known: map[uint32]bool{}, live: map[uint32]int64{}}
	for _, job := range l.scheduler.Scan(0) {
		l.scheduler.SetReceipt(job.ID, l.Store(job, nil))
	}
	l.scheduler.SetJournal(l)
	return l
}

func weight(r tube.Receipt) int64 { return int64(r.Size) + bodyfiles.Overhead }

// adopt makes some records the places of their jobs' bodies.
func (l *ledger) adopt(records []bodyfiles.Record) {
	for _, r := range records {
		if job := l.scheduler.Describe(r.ID); job != nil && job.Receipt.Size == r.Size {
			l.leave(job.Receipt)
			l.live[r.File] += weight(job.Receipt)
			l.scheduler.SetReceipt(r.ID, tube.Receipt{File: r.File, Size: r.Size, Offset: r.Offset})
		}
	}
}

func (l *ledger) leave(r tube.Receipt) {
	if r.File != 0 {
		l.live[r.File] -= weight(r)
	}
}

// adoptStep is how many records the loop takes in at once.
const adoptStep = 4096

// adoptNew reads the indexes of the files that are new to the ledger, which it touches only by run.
// A file that cannot be read is left for the next call, and unread says why.
func (l *ledger) adoptNew(files *bodyfiles.Set, run func(func()) error) (unread, err error) {
	all := files.Files()
	err = run(func() {
		all = slices.DeleteFunc(all, func(f bodyfiles.File) bool { return l.known[f.Number] })
	})
	for i := 0; i < len(all) && err == nil; i++ {
		file := all[i].Number
		records, indexErr := files.Index(file)
		if indexErr != nil && !errors.Is(indexErr, bodyfiles.ErrDamaged) { // a crash leaves one without an index
			unread = errors.Join(unread, indexErr)
			continue
		}
		for part := range slices.Chunk(records, adoptStep) {
			err = errors.Join(err, run(func() {
				if !l.known[file] && files.Has(file) { // another call may have overtaken this one
					l.adopt(part)
				}
			}))
		}
		err = errors.Join(err, run(func() { l.known[file] = true }))
	}
	return unread, err
}

// A copyOf is a job's body if that is in memory, or else its place.
type copyOf struct {
	bodyfiles.Record
	body     []byte
	inMemory bool
}

func placeOf(job *tube.Job) bodyfiles.Record {
	r := job.Receipt
	return bodyfiles.Record{Ref: bodyfiles.Ref{ID: job.ID, Size: job.Size}, File: r.File, Offset: r.Offset}
}

func find(store *bodies.Store, job *tube.Job) copyOf {
	body, ok := store.Get(job.ID)
	if !body.Shared {
		body.Bytes = slices.Clone(body.Bytes)
	}
	return copyOf{placeOf(job), body.Bytes, ok}
}

// take returns the copies of the first of some jobs, as many as make a batch, and the other jobs.
// It passes over those that have gone, and those that are not wanted.
func (l *ledger) take(ids []uint64, wants func(*tube.Job) bool) (copies []copyOf, rest []uint64) {
	const perJob = 256
	for left := bodies.BatchBytes; left > 0 && len(ids) > 0; ids, left = ids[1:], left-perJob {
		if job := l.scheduler.Describe(ids[0]); job != nil && wants(job) {
			copies, left = append(copies, find(l.store, job)), left-int(job.Size)
		}
	}
	return copies, ids
}

// Store counts a new job.
func (l *ledger) Store(job *tube.Job, _ []byte) tube.Receipt {
	r := tube.Receipt{Size: job.Size}
	l.total += weight(r)
	return r
}

// Delete frees a job's body.
func (l *ledger) Delete(_ uint64, r tube.Receipt) {
	l.leave(r)
	l.total -= weight(r)
}

func (*ledger) Update(job *tube.Job) tube.Receipt            { return job.Receipt }
func (*ledger) Move(job *tube.Job) tube.Receipt              { return job.Receipt }
func (*ledger) Pause(string, uint32, tube.Time)              {}
func (*ledger) PauseGroup(string, string, uint32, tube.Time) {}
func (*ledger) Schedule(string, tube.Schedule)               {}
func (*ledger) HasRoom(bool) bool                            { return true }
