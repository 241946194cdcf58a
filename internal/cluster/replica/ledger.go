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

// A copyBatch is bodies that were taken on the loop, for use beside it.
type copyBatch struct {
	copies []copyOf
	bytes  []byte // of those bodies that the store does not share
}

// copyCost is what a job counts for in a batch, beside its body.
const copyCost = 256

// newCopyBatch has room for what take adds, so that the loop need not allocate: during a
// collection, that much would hold it up for long.
func newCopyBatch(jobs int) *copyBatch {
	return &copyBatch{copies: make([]copyOf, 0, min(jobs, bodies.BatchBytes/copyCost)), bytes: make([]byte, 0, min(jobs*copyCost, bodies.BatchBytes))}
}

func (b *copyBatch) add(store *bodies.Store, job *tube.Job) {
	body, ok := store.Get(job.ID)
	if !body.Shared {
		b.bytes = append(b.bytes, body.Bytes...)
		body.Bytes = slices.Clip(b.bytes[len(b.bytes)-len(body.Bytes):])
	}
	b.copies = append(b.copies, copyOf{placeOf(job), body.Bytes, ok})
}

// take fills a batch anew from the first of some jobs, and returns the other jobs.
// It passes over those that have gone, and those that are not wanted.
func (l *ledger) take(b *copyBatch, ids []uint64, wants func(*tube.Job) bool) (rest []uint64) {
	b.copies, b.bytes = b.copies[:0], b.bytes[:0]
	for left := bodies.BatchBytes; left > 0 && len(ids) > 0; ids, left = ids[1:], left-copyCost {
		if job := l.scheduler.Describe(ids[0]); job != nil && wants(job) {
			b.add(l.store, job)
			left -= int(job.Size)
		}
	}
	return ids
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
