package journal

import (
	"encoding/binary"
	"errors"

	"beanpole/tube"
	"beanpole/wal"
)

// compactionBatch is how much of the oldest segment compaction reads at once. It must keep
// up with copyRatio times what clients write while the read runs.
const compactionBatch = 4 << 20

// fetchForCopy reports whether an absent job, the one at the cursor, can be copied now.
// If not, it has the next bodies read, or pauses compaction after a read that has failed.
func (j *Journal) fetchForCopy(id uint64) bool {
	if j.scheduler.Now() < j.pausedUntil {
		return false
	}
	f := j.copying
	if f == nil || !f.Has(id) || f.begun && j.fetched[id] == nil {
		f.Release()
		f = j.Fetch(j.firstBatch(j.uncopied, compactionBatch), func(*Fetch) {})
		j.copying = f
	}
	if j.reclaiming { // the disk is full, and nothing else may be written until the copy is whole
		f.Wait()
	}
	switch b := j.fetched[id]; {
	case b == nil || !b.finished:
		return false
	case errors.Is(b.err, errChecksum):
		j.config.Log.Error().Err(b.err).Uint64("job", id).Str("file", wal.SegmentName(b.segment)).
			Msg("a job's body is lost; the job stays without it until it is deleted")
		j.scheduler.BodyCache().MarkLost(id)
		j.suspect(id)
	case b.err != nil: // the error may pass, so the body must not be given up
		j.config.Log.Error().Err(b.err).Uint64("job", id).Str("file", wal.SegmentName(b.segment)).
			Msg("the log cannot be compacted until this job is readable again, or deleted")
		j.pausedUntil = j.scheduler.Now() + probeInterval
		j.stopCopying()
		return false
	}
	return true
}

func (j *Journal) stopCopying() {
	j.copying.Release()
	j.copying = nil
}

// uncopied yields the absent jobs that are still to be copied from the oldest segment.
// It gives up after a long stretch without one.
func (j *Journal) uncopied(yield func(uint64) bool) {
	ids, id := j.segment(j.oldest).ids[j.cursor:], j.cursorID
	for left := compactionBatch / bodyOverhead; len(ids) > 0 && left > 0; left-- {
		distance, length := binary.Varint(ids)
		ids, id = ids[length:], id+uint64(distance)
		if job := j.scheduler.Describe(id); job != nil && needsRead(job) && j.number(job.Receipt) == j.oldest && !yield(id) {
			return
		}
	}
}

func needsRead(job *tube.Job) bool { return job.Absent && job.Damage != tube.Lost }
