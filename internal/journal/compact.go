package journal

import (
	"encoding/binary"

	"github.com/rs/zerolog"

	"beanpole/internal/codec"
)

// Compaction writes the live records of the oldest segment again at the end of
// the log, and releases the segment. A crash at any point leaves two copies at
// worst, of which the later wins.
//
// It starts when the garbage reaches 3/4 of the live data. It copies copyRatio
// bytes for each byte that clients write, so it has copied all live data before
// clients have added another 1/8. With the reserve, the directory stays under
// twice the live data plus three segments: the newest, the one being copied, and
// a segment's worth in the reserve.
const (
	copyRatio  = 8
	sliceBytes = 256 << 10 // copied by each Commit even if clients are quiet
	lookupCost = 64        // what checking a job counts as, in bytes

	// segmentOverhead is garbage that even a freshly compacted segment has.
	segmentOverhead = 128
)

type compaction struct {
	appended   int64 // bytes appended since the last slice
	unfinished bool  // the last slice left work, which resumes once released segments are removed

	// How far the oldest segment's ids have been checked.
	cursor   int
	cursorID uint64

	full bool // the last put was refused for want of space

	refusals, growthRefusals zerolog.Logger
}

// garbage returns the bytes that compaction would free, in all and in the
// segments before the newest. That includes what the reserve holds for growth.
func (j *Journal) garbage() (total, old int64) {
	oldest, newest := j.log.Segments()
	if newest < oldest {
		return 0, 0
	}
	size, newestSize := j.log.Size()
	total = size + j.growth - j.live - int64(newest-oldest)*segmentOverhead
	s := j.segment(newest)
	return total, total - (newestSize + s.growth - s.live)
}

func (j *Journal) needsCompaction() bool {
	// A record larger than a segment is held twice more: in the reserve, and as it is copied.
	_, old := j.garbage()
	return old > j.live*3/4-2*max(0, j.copyRoom(j.live)-j.config.SegmentSize)
}

func (j *Journal) compact() {
	budget := copyRatio * j.appended
	j.releaseDead()
	j.unfinished = false
	whole := j.log.Reserve(j.reserveFor(j.live)) == nil
	if whole {
		j.grown = 0
	}
	if !whole || j.full {
		j.unfinished = j.worthReclaiming() && j.reclaimOldest()
	} else {
		j.unfinished = j.compactSlice(budget)
	}
	j.appended = 0
}

// compactSlice copies about budget bytes, and reports whether work is left. It
// may exceed the budget by sliceBytes, but not while a released segment is still
// on disk. Otherwise it could fill new segments faster than old ones are removed.
func (j *Journal) compactSlice(budget int64) (more bool) {
	for j.cursor > 0 || j.needsCompaction() {
		if budget <= -sliceBytes || budget <= 0 && j.log.Lingering() {
			return true
		}
		spent, ok := j.migrateNext(false)
		if !ok {
			j.full = true
			return true
		}
		budget -= spent
		j.releaseDead()
	}
	return false
}

// migrateNext takes one step in emptying the oldest segment, which must have
// something live and not be the newest. It fails if there is no room.
func (j *Journal) migrateNext(useReserve bool) (spent int64, ok bool) {
	s := j.segment(j.oldest)
	if j.cursor == len(s.ids) {
		return j.migrateNote(useReserve)
	}
	distance, length := binary.Varint(s.ids[j.cursor:])
	id := j.cursorID + uint64(distance)
	if job := j.scheduler.Describe(id); job != nil && j.number(job.Receipt) == j.oldest {
		spent = int64(job.Receipt.Size)
		if j.log.MakeRoom(int(spent), useReserve) != nil {
			return 0, false
		}
		j.scheduler.Rewrite(id, uint32(j.oldest))
		j.migrated++
	}
	j.cursor, j.cursorID = j.cursor+length, id
	return spent + lookupCost, true
}

func (j *Journal) migrateNote(useReserve bool) (spent int64, ok bool) {
	if j.log.MakeRoom(maxHead, useReserve) != nil {
		return 0, false
	}
	s := j.segment(j.oldest)
	key := s.notes[0]
	s.notes = s.notes[1:]
	if n, live := j.notes[key]; live && j.number(n.stored) == j.oldest {
		j.head = append(j.head[:0], n.record...)
		n.stored = j.append(nil)
		j.keepNote(key, n)
		j.migrated++
		spent = int64(n.stored.Size)
	}
	return spent + lookupCost, true
}

// releaseDead releases the oldest segments while they hold nothing live.
func (j *Journal) releaseDead() {
	_, newest := j.log.Segments()
	if j.oldest >= newest || j.segment(j.oldest).live > 0 || j.log.MakeRoom(binary.MaxVarintLen64+1, true) != nil {
		return
	}
	// Those segments may hold the only record of the highest id.
	j.head = codec.AppendNumbers(append(j.head[:0], kindLastID), j.lastID)
	j.append(nil)
	for j.oldest < newest && j.segment(j.oldest).live == 0 {
		j.dropOldest()
	}
	j.cursor, j.cursorID = 0, 0
	j.log.Release(j.oldest)
}
