package journal

import (
	"github.com/rs/zerolog"

	"beanpole/tube"
)

// StoreAll adds the whole state of a restored scheduler, whose clock is skew behind the
// wall's. It takes absent bodies from the old log, one at a time. Those that it does not
// find there it marks as lost, and counts.
func (w *Writer) StoreAll(scheduler *tube.Scheduler, skew tube.Time, old Config) (lost int) {
	r := &rewrite{
		Journal: newJournal(Config{SegmentSize: old.SegmentSize, Log: zerolog.Nop()}, w.log, newReplay(0).liveRecords),
		old:     FindBodies(scheduler, old),
	}
	defer r.old.Close()
	r.scheduler, r.skew = scheduler, skew
	scheduler.Record(r)
	return r.lost
}

// A rewrite is a new log's journal, for jobs that may come without their bodies.
type rewrite struct {
	*Journal
	old  *OldBodies
	lost int
}

func (r *rewrite) Store(job *tube.Job) tube.Receipt {
	if needsRead(job) {
		var found bool
		if job.Body, found = r.old.Read(job.ID); !found {
			job.Damage, job.Size = tube.Lost, 0
			r.scheduler.BodyCache().MarkLost(job.ID)
			r.lost++
		}
	}
	return r.Journal.Store(job)
}
