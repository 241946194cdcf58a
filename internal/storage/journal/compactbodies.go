package journal

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"slices"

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
	if b := j.fetched[id]; b == nil || !b.finished {
		f := j.copying
		if f == nil || !f.Has(id) || f.begun && b == nil {
			f.Release()
			f = j.Fetch(j.firstBatch(j.uncopied(compactionBatch/bodyOverhead), compactionBatch), func(*Fetch) {})
			j.copying = f
		}
		if j.reclaiming { // the disk is full, and nothing else may be written until the copy is whole
			f.wait()
		}
	}
	switch b := j.fetched[id]; {
	case b == nil || !b.finished:
		return false
	case errors.Is(b.err, errChecksum):
		j.config.Log.Error().Err(b.err).Uint64("job", id).Str("file", wal.SegmentName(b.segment)).
			Msg("a job's body is lost; the job stays without it until it is deleted")
		j.noteDamage(j.scheduler.Describe(id))
		j.scheduler.BodyCache().MarkLost(id)
	case b.err != nil: // the error may pass, so the body must not be given up
		j.config.Log.Error().Err(b.err).Uint64("job", id).Str("file", wal.SegmentName(b.segment)).
			Msg("the log cannot be compacted until this job is readable again, or deleted")
		j.blocker, j.pausedUntil = id, j.scheduler.Now()+probeInterval
		j.stopCopying()
		return false
	}
	return true
}

// isBlocked reports whether compaction has met a body that it cannot read, in a job that
// is still there.
func (j *Journal) isBlocked() bool {
	job := j.scheduler.Describe(j.blocker)
	return job != nil && needsRead(job) && j.number(job.Receipt) == j.oldest
}

// isUnblocked tries the blocker again when that is due. It comes before a copy on a full
// disk, since one that cannot begin would use up a block and win nothing.
func (j *Journal) isUnblocked() bool {
	if !j.isBlocked() {
		j.pausedUntil = 0
		return true
	}
	j.reclaiming = true
	defer func() { j.reclaiming = false }()
	return j.fetchForCopy(j.blocker)
}

// fetchOldest has the oldest segment's absent bodies read, up to maxFetched of them. It
// reports whether that is done, and no other read needs the segment either.
func (j *Journal) fetchOldest() bool {
	room := int64(maxFetched)
	for _, f := range j.prefetches {
		if !f.delivered {
			return false
		}
		room -= f.bytes()
	}
	if j.isBeingRead() {
		return false
	}
	if room <= 0 || !j.scheduler.BodyCache().HasAbsent() || j.scheduler.Now() < j.pausedUntil {
		return true
	}
	// More bodies may have left the cache since the last fetch began.
	ids := slices.DeleteFunc(j.firstBatch(j.uncopied(math.MaxInt), int(room)), func(id uint64) bool {
		return j.fetched[id] != nil // its read has failed
	})
	if len(ids) > 0 {
		j.prefetches = append(j.prefetches, j.Fetch(ids, func(*Fetch) {}))
	}
	return len(ids) == 0
}

// stopCopying releases the bodies that compaction holds.
func (j *Journal) stopCopying() {
	j.copying.Release()
	for _, f := range j.prefetches {
		f.Release()
	}
	j.copying, j.prefetches = nil, nil
}

// uncopied yields the absent jobs that are still to be copied from the oldest segment,
// among so many of its next jobs.
func (j *Journal) uncopied(among int) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		ids, id := j.segment(j.oldest).ids[j.cursor:], j.cursorID
		for left := among; len(ids) > 0 && left > 0; left-- {
			distance, length := binary.Varint(ids)
			ids, id = ids[length:], id+uint64(distance)
			if job := j.scheduler.Describe(id); job != nil && needsRead(job) && j.number(job.Receipt) == j.oldest && !yield(id) {
				return
			}
		}
	}
}

func needsRead(job *tube.Job) bool { return job.Absent && job.Damage != tube.Lost }
