package journal

import (
	"context"
	"errors"
	"fmt"

	"beanpole/tube"
	"beanpole/wal"
)

// A Resumption is an open log, whose jobs come from a snapshot and not from a
// replay. That is how a server carries on after an upgrade in place.
type Resumption struct {
	config Config
	log    *wal.Log
	live   liveRecords // with the notes, but no jobs yet
	copies []storedJob // every whole copy of a job, oldest first
}

type storedJob struct {
	id     uint64
	stored tube.Receipt
}

// Resume opens a log and finds where its jobs are stored. It needs no scheduler
// yet, so it can run while the snapshot is read.
func Resume(ctx context.Context, config Config, wallClock tube.Time) (*Resumption, error) {
	r := &Resumption{config: config}
	notes := newReplay(wallClock)
	var err error
	r.log, err = readLog(ctx, config, func(c *change) {
		if c.kind == kindJob {
			r.copies = append(r.copies, storedJob{c.job.ID, c.job.Receipt})
			c.kind = kindLastID
		}
		notes.apply(c) // it has no jobs, so it passes over changes to them
	})
	r.live = notes.liveRecords
	return r, err
}

// Attach returns the journal, and makes it the scheduler's. The scheduler must have
// the state that the log was last told of, and its clock is skew behind the wall's.
func (r *Resumption) Attach(scheduler *tube.Scheduler, skew tube.Time) (*Journal, error) {
	j := newJournal(r.config, r.log, r.live)
	j.scheduler, j.skew = scheduler, skew
	scheduler.BodyCache().SetLimit(r.config.BodyCache)
	for key, n := range j.notes {
		if n.until != tube.Never {
			n.until -= skew
			j.notes[key] = n
		}
	}
	for _, one := range r.copies {
		if job := scheduler.Describe(one.id); job != nil {
			j.forget(job.Receipt)
			j.keepJob(one.id, one.stored)
			job.Receipt = one.stored
			// The log may have had no room for the job's wait. Its next record asks again.
			scheduler.SetReceipt(one.id, j.amend(j.withWait(job, min(0, job.Waited))))
		}
	}
	stats := scheduler.Stats()
	if stored := int(j.records) - len(j.notes); stored != stats.Jobs.Total() {
		return nil, errors.Join(fmt.Errorf("the log has %d of the %d jobs that were handed over", stored, stats.Jobs.Total()), r.Close())
	}
	scheduler.SetJournal(j)
	return j, nil
}

// Close gives up a resumption that was not attached.
func (r *Resumption) Close() error { return r.log.Close() }

// AddCounts carries the counters of an earlier journal on.
func (j *Journal) AddCounts(written, migrated uint64) {
	j.written, j.migrated = j.written+written, j.migrated+migrated
}
