package bodies

import (
	"errors"

	"beanpole/tube"
)

// ErrLater is the error of a Read whose body is not here, but may yet come from another node.
// That is no damage: the read is repeated, and its fetches wait, for as long as one wants it.
var ErrLater = errors.New("no other node has sent it yet")

// laterInterval is how often such reads are repeated.
const laterInterval = tube.Second / 4

// laterReads are the reads that have ended with ErrLater. They take no thread while they wait.
type laterReads struct {
	reads   []*Read
	retryAt tube.Time
}

func (l *laterReads) due() tube.Time {
	if len(l.reads) == 0 {
		return tube.Never
	}
	return l.retryAt
}

// retryLater repeats the reads that wait, and ends those that have no more use.
func (s *Store) retryLater(now tube.Time) {
	r := &s.reader
	if r.collect(); r.later.due() > now {
		return
	}
	var again []*Read
	for _, read := range r.later.reads {
		job := s.jobs.Describe(read.ID)
		if job == nil || read.holders == 1 || s.cache.has(read.ID) {
			r.finish(read)
			continue
		}
		if read.repeats++; read.repeats == repeatsBeforeWarning {
			s.damage.log.Warn().Uint64("job", job.ID).Str("tube", job.Tube).
				Msg("a job's body cannot be read here, and no other node has sent it yet; whoever wants it waits")
		}
		again = append(again, read)
	}
	r.later = laterReads{retryAt: now + laterInterval}
	if len(r.batches) >= MaxReads {
		r.later.reads = again
		return
	}
	for _, read := range again {
		r.bytes -= read.Length
		read.Place, read.Err = r.config.Disk.Locate(s.jobs.Describe(read.ID).Receipt), nil
		r.bytes += read.Length
	}
	r.runBatch(again)
}

// repeatsBeforeWarning leaves out the short wait of a node that has yet to learn of a job's end.
const repeatsBeforeWarning = 4

// noteRepair follows a read whose body another node has sent.
func (d *damages) noteRepair(job *tube.Job) {
	d.repairs++
	delete(d.byJob, job.ID) // a copy may turn up after all were taken for lost
	d.log.Warn().Uint64("job", job.ID).Str("tube", job.Tube).Msg("fetched a job's body from another node, since it cannot be read here")
}
