package journal

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"

	"beanpole/internal/storage/bodies"
	"beanpole/tube"
	"beanpole/wal"
)

// A Resumption is an open log, whose jobs come from a snapshot and not from a
// replay. That is how a server carries on after an upgrade in place.
type Resumption struct {
	config  Config
	log     *wal.Log
	ledger  *ledger       // with the notes, but no jobs yet
	records [][]jobRecord // oldest first
}

// A jobRecord is what a resumption keeps of a record about a job.
type jobRecord struct {
	id            uint64
	stored        tube.Receipt
	changes, tube uint16 // see changeCount and tubeHash
	kind          byte
	lost          bool
}

// changeCount counts the changes to a job's status that the log is always told of.
func changeCount(job *tube.Job) uint16 { return uint16(job.Releases + job.Buries + job.Kicks) }

var tubeSeed = maphash.MakeSeed()

func tubeHash(job *tube.Job) uint16 { return uint16(maphash.String(tubeSeed, job.Tube)) }

// Resume opens a log and finds where its jobs are stored. It needs no scheduler
// yet, so it can run while the snapshot is read.
func Resume(ctx context.Context, config Config, wallClock tube.Time) (*Resumption, error) {
	r := &Resumption{config: config}
	notes := newReplay(wallClock, tube.Config{})
	var err error
	r.log, err = readLog(ctx, config, func(c *change) {
		switch job := &c.job; {
		case c.kind == kindStatus && changeCount(job) == 0: // most are of a first reservation
		case c.kind == kindJob, c.kind == kindStatus, c.kind == kindMove, c.kind == kindDelete:
			r.add(jobRecord{job.ID, job.Receipt, changeCount(job), tubeHash(job), c.kind, c.lost})
		}
		if c.kind == kindJob {
			c.kind, c.setAside = kindLastID, 0
		}
		notes.apply(c) // it has no jobs, so it passes over changes to them
	})
	if err != nil {
		return nil, err
	}
	r.ledger = notes.ledger
	return r, nil
}

// place gives each of the scheduler's jobs its receipt, and returns those whose bodies are lost.
// It fails unless a restart from the log would bring back these jobs, and no others.
func (r *Resumption) place(scheduler *tube.Scheduler) (lost map[uint64]bool, err error) {
	// These have the jobs of which the log's last word so far is not the scheduler's.
	outdated, misplaced := map[uint64]bool{}, map[uint64]bool{}
	lost, stored := map[uint64]bool{}, 0
	for one := range r.all {
		job := scheduler.Describe(one.id)
		setMember(outdated, one.id, one.kind != kindDelete && (job == nil || changeCount(job) != one.changes))
		if job == nil {
			continue
		}
		if one.kind == kindJob || one.kind == kindMove {
			setMember(misplaced, one.id, tubeHash(job) != one.tube)
		}
		if one.kind != kindJob {
			continue
		}
		if job.Receipt.Size == 0 {
			stored++
		}
		setMember(lost, one.id, one.lost)
		r.ledger.forget(job.Receipt)
		r.ledger.keepJob(one.id, one.stored)
		// The log may have had no room for the job's wait or keys. Its next record asks again.
		job.Receipt, job.Waited, job.Keys = one.stored, min(0, job.Waited), tube.Keys{}
		if one.lost {
			job.Size = 0
		}
		scheduler.SetReceipt(one.id, r.ledger.amend(job))
	}
	if stored != scheduler.JobCount() {
		return nil, fmt.Errorf("the log has %d of the %d jobs that were handed over", stored, scheduler.JobCount())
	}
	if maps.Copy(outdated, misplaced); len(outdated) > 0 {
		return nil, fmt.Errorf("the log lacks the last changes to %d jobs", len(outdated))
	}
	return lost, nil
}

// add keeps the records in pages, since one slice would be copied again and again as it grew.
func (r *Resumption) add(one jobRecord) {
	const pageLen = 4096
	if n := len(r.records); n == 0 || len(r.records[n-1]) == pageLen {
		r.records = append(r.records, make([]jobRecord, 0, pageLen))
	}
	page := &r.records[len(r.records)-1]
	*page = append(*page, one)
}

func (r *Resumption) all(yield func(*jobRecord) bool) {
	for _, page := range r.records {
		for i := range page {
			if !yield(&page[i]) {
				return
			}
		}
	}
}

func setMember(set map[uint64]bool, id uint64, member bool) {
	if member {
		set[id] = true
	} else {
		delete(set, id)
	}
}

// Attach returns the journal, and makes it the scheduler's, whose clock is skew behind
// the wall's. If the log does not have the scheduler's jobs, Attach closes the log and
// leaves the scheduler as it was.
func (r *Resumption) Attach(scheduler *tube.Scheduler, store *bodies.Store, skew tube.Time) (*Journal, error) {
	r.ledger.beginAt(r.log)
	lost, err := r.place(scheduler)
	if err != nil {
		for one := range r.all {
			scheduler.SetReceipt(one.id, tube.Receipt{})
		}
		return nil, errors.Join(err, r.Close())
	}
	l := r.ledger
	j := newJournal(r.config, r.log, l, store)
	j.SetSkew(skew)
	for key, n := range l.notes {
		if n.until != tube.Never {
			n.until -= skew
			l.notes[key] = n
		}
	}
	for id := range lost {
		store.MarkLost(id)
		scheduler.ClearSize(id) // a draft may be from before the loss
	}
	store.SetLimit(r.config.BodyCache)
	scheduler.SetJournal(j.recorder)
	_ = j.start(r.config, scheduler) // the log keeps its error
	return j, nil
}

// Close gives up a resumption that was not attached.
func (r *Resumption) Close() error { return r.log.Close() }
