package journal

import (
	"encoding/binary"

	"beanpole/tube"
)

// Compaction writes the live records of the oldest segment again at the end of
// the log, and releases the segment. A crash at any point leaves two copies at
// worst, of which the later wins.
//
// It starts before the garbage passes 3/4 of the live data. It copies copyRatio
// bytes for each byte that clients write, so it has copied all live data before
// clients have added another 1/8. With the reserve, the directory stays under
// twice the live data plus three segments: the newest, the one being copied, and
// a segment's worth in the reserve.
const (
	copyRatio  = 8
	sliceBytes = 256 << 10 // copied by each Commit even if clients are quiet
	lookupCost = 64        // what checking a job counts as, in bytes
)

type compaction struct {
	appended   int64 // bytes appended since the last slice
	unfinished bool  // the last slice left work, which resumes once released segments are removed
	reclaiming bool  // a segment is being copied into room that fits it exactly

	// How far the oldest segment's ids have been checked.
	cursor   int
	cursorID uint64

	copying     *Fetch    // of the next bodies to copy, if they are absent
	blocker     uint64    // the last of those that could not be read, or zero
	pausedUntil tube.Time // when to try that again

	postponed  int64    // the threshold of a reclaim that awaits reads, or zero
	prefetches []*Fetch // those reads
}

// A hindrance is what keeps a record from being copied.
type hindrance uint8

const (
	none hindrance = iota
	noRoom
	noBody
)

func (j *Journal) needsCompaction() bool {
	garbage := j.closedFootprint().garbage
	if garbage <= j.live/4 {
		return false
	}
	// What the reserve or a copy takes beyond a segment's worth leaves less room for garbage.
	f, segment := j.footprint(), j.config.SegmentSize
	return garbage > j.live*3/4-max(0, j.reserveFor(forPuts, f)-segment)-max(0, f.largestCopy-segment)
}

func (j *Journal) compact() {
	j.releaseDead()
	full := j.log.Reserve(j.reserveFor(forPuts, j.footprint())) != nil || j.refusedPut || j.postponed > 0
	if !full {
		j.unfinished, full = j.compactSlice(copyRatio * j.appended)
	}
	if full {
		j.unfinished = j.reclaim(j.putThreshold())
		j.refusedPut = j.refusedPut && (j.unfinished || j.postponed > 0)
	}
	j.appended = 0
}

// compactSlice copies about budget bytes, and reports whether work is left. It
// may exceed the budget by sliceBytes, but not while a released segment is still
// on disk. Otherwise it could fill new segments faster than old ones are removed.
func (j *Journal) compactSlice(budget int64) (more, full bool) {
	// A slice's copies are admitted like puts, so they leave the reserve alone.
	fits := func(length int) bool { return j.makeRoomToStore(forPuts, length) == nil }
	for (j.cursor > 0 || j.needsCompaction()) && j.segment(j.oldest).live > 0 {
		if budget <= -sliceBytes || budget <= 0 && j.log.Lingering() {
			return true, false
		}
		spent, why := j.migrateNext(fits)
		if why != none {
			return why == noRoom, why == noRoom
		}
		budget -= spent
		j.releaseDead()
	}
	j.stopCopying()
	return false, false
}

// migrateNext takes one step in emptying the oldest segment, which must have
// something live and not be the newest.
func (j *Journal) migrateNext(fits func(length int) bool) (spent int64, why hindrance) {
	s := j.segment(j.oldest)
	if j.cursor == len(s.ids) {
		return j.migrateNote(fits)
	}
	distance, length := binary.Varint(s.ids[j.cursor:])
	id := j.cursorID + uint64(distance)
	if job := j.scheduler.Describe(id); job != nil && j.number(job.Receipt) == j.oldest {
		spent = int64(job.Receipt.Size)
		absent := needsRead(job)
		if !fits(int(spent)) {
			j.stopCopying() // the workers need the memory for their own reads
			return 0, noRoom
		}
		if absent && !j.fetchForCopy(id) {
			return 0, noBody
		}
		j.scheduler.Rewrite(id, uint32(j.oldest))
		j.migrated++
	}
	j.cursor, j.cursorID = j.cursor+length, id
	return spent + lookupCost, none
}

func (j *Journal) migrateNote(fits func(length int) bool) (spent int64, why hindrance) {
	s := j.segment(j.oldest)
	key := s.notes[0]
	if n, live := j.notes[key]; live && j.number(n.stored) == j.oldest {
		if !fits(len(n.record)) {
			return 0, noRoom
		}
		j.head = append(j.head[:0], n.record...)
		n.stored = j.append(nil)
		j.keepNote(key, n)
		j.migrated++
		spent = int64(n.stored.Size)
	}
	s.notes = s.notes[1:]
	return spent + lookupCost, none
}

func (j *Journal) canReleaseOldest() bool {
	_, newest := j.log.Segments()
	return j.oldest < newest && j.segment(j.oldest).live == 0 && !j.isBeingRead()
}

// releaseDead releases the oldest segments while they hold nothing live.
func (j *Journal) releaseDead() {
	if j.canReleaseOldest() && j.log.MakeRoom(maxIDRecord, true) == nil {
		j.release()
	}
}

// release is releaseDead for a caller who has checked that there is such a
// segment, and room for one short record.
func (j *Journal) release() {
	// Those segments may hold the only record of the highest id.
	j.appendIDs(j.setAside)
	for j.canReleaseOldest() {
		j.dropOldest()
	}
	j.cursor, j.cursorID, j.blocker, j.pausedUntil = 0, 0, 0, 0
	j.stopCopying()
	j.log.Release(j.oldest)
}
