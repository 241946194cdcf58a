package journal

import (
	"encoding/binary"

	"beanpole/tube"
	"beanpole/wal"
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

// jobs is what compaction needs of a scheduler.
type jobs interface {
	Now() tube.Time
	Describe(id uint64) *tube.Job
	DescribeStored(id uint64) *tube.Job
	SetReceipt(id uint64, receipt tube.Receipt)
	ClearSize(id uint64)
}

// The compactor frees the oldest segment. reclaim.go has how it does so on a full disk.
type compactor struct {
	log      *wal.Log
	ledger   *ledger
	budget   *budget
	recorder *recorder
	syncer   *Syncer
	jobs     jobs
	source   source

	// How far the oldest segment's ids have been checked.
	cursor   int
	cursorID uint64

	unfinished bool  // the last step left work, which resumes once released segments are removed
	wanted     bool  // a put was refused, so it should free what it can
	postponed  int64 // the threshold of a reclaim that awaits reads, or zero

	migrated uint64
}

// A hindrance is what keeps a record from being copied.
type hindrance uint8

const (
	none hindrance = iota
	noRoom
	noBody
)

// step follows the commands of a pass, which have appended so many bytes.
func (c *compactor) step(appended int64) {
	c.releaseDead()
	full := c.log.Reserve(c.budget.reserveFor(forPuts, c.budget.footprint())) != nil || c.wanted || c.postponed > 0
	if !full {
		c.unfinished, full = c.copySlice(copyRatio * appended)
	}
	if full {
		c.unfinished = c.reclaim(c.putThreshold())
		c.wanted = c.wanted && (c.unfinished || c.postponed > 0)
	}
	c.recorder.takeAppended()
}

// nextStep returns when step has work to do even if nothing changes.
func (c *compactor) nextStep() tube.Time {
	switch {
	case c.unfinished && !c.log.Lingering():
		return 0
	case c.source.isPaused():
		return c.source.retryAt
	}
	return tube.Never
}

func (c *compactor) isDue() bool {
	b, live := c.budget, c.ledger.live
	garbage := b.closedFootprint().garbage
	if garbage <= live/4 {
		return false
	}
	// What the reserve or a copy takes beyond a segment's worth leaves less room for garbage.
	f := b.footprint()
	return garbage > live*3/4-max(0, b.reserveFor(forPuts, f)-b.segmentSize)-max(0, f.largestCopy-b.segmentSize)
}

// copySlice copies about budget bytes, and reports whether work is left. It
// may exceed the budget by sliceBytes, but not while a released segment is still
// on disk. Otherwise it could fill new segments faster than old ones are removed.
func (c *compactor) copySlice(budget int64) (more, full bool) {
	for (c.cursor > 0 || c.isDue()) && c.ledger.first().live > 0 {
		if budget <= -sliceBytes || budget <= 0 && c.log.Lingering() {
			return true, false
		}
		spent, why := c.copyNext()
		if why != none {
			return why == noRoom, why == noRoom
		}
		budget -= spent
		c.releaseDead()
	}
	c.source.release()
	return false, false
}

// fits admits a copy like a put, so that it leaves the reserve alone, unless it has its room already.
func (c *compactor) fits(length int) bool {
	return c.recorder.exactRoom || c.budget.makeRoomToStore(forPuts, length) == nil
}

// inOldest returns a job if its last copy is in the oldest segment.
func (c *compactor) inOldest(id uint64) *tube.Job {
	if job := c.jobs.Describe(id); job != nil && c.ledger.inOldest(job.Receipt) {
		return job
	}
	return nil
}

// copyNext takes one step in emptying the oldest segment, which must have
// something live and not be the newest.
func (c *compactor) copyNext() (spent int64, why hindrance) {
	s := c.ledger.first()
	if c.cursor == len(s.ids) {
		return c.copyNote()
	}
	distance, length := binary.Varint(s.ids[c.cursor:])
	id := c.cursorID + uint64(distance)
	if job := c.inOldest(id); job != nil {
		if spent = int64(job.Receipt.Size); !c.fits(int(spent)) {
			c.source.release()
			return 0, noRoom
		}
		body, lost, ok := c.source.get(id, c.uncopied, c.recorder.exactRoom)
		if !ok {
			return 0, noBody
		}
		c.jobs.SetReceipt(id, c.recorder.store(c.jobs.DescribeStored(id), body, lost))
		c.migrated++
	}
	c.cursor, c.cursorID = c.cursor+length, id
	return spent + lookupCost, none
}

// uncopied yields the jobs that are still to be copied from the oldest segment.
func (c *compactor) uncopied(yield func(*tube.Job) bool) {
	ids, id := c.ledger.first().ids[c.cursor:], c.cursorID
	for len(ids) > 0 {
		distance, length := binary.Varint(ids)
		ids, id = ids[length:], id+uint64(distance)
		if job := c.inOldest(id); job != nil && !yield(job) {
			return
		}
	}
}

func (c *compactor) copyNote() (spent int64, why hindrance) {
	s := c.ledger.first()
	key := s.notes[0]
	if n, live := c.ledger.notes[key]; live && c.ledger.inOldest(n.stored) {
		if !c.fits(len(n.record)) {
			return 0, noRoom
		}
		n.stored = c.recorder.append(n.record, nil)
		c.ledger.keepNote(key, n)
		c.migrated++
		spent = int64(n.stored.Size)
	}
	s.notes = s.notes[1:]
	return spent + lookupCost, none
}

func (c *compactor) canReleaseOldest() bool {
	_, newest := c.log.Segments()
	return c.ledger.oldest < newest && c.ledger.first().live == 0 && !c.source.store.Needs(c.ledger.oldest)
}

// releaseDead releases the oldest segments while they hold nothing live.
func (c *compactor) releaseDead() {
	if c.canReleaseOldest() && c.log.MakeRoom(maxIDRecord, true) == nil {
		c.release()
	}
}

// release is releaseDead for a caller who has checked that there is such a
// segment, and room for one short record.
func (c *compactor) release() {
	c.recorder.appendIDs(c.ledger.setAside) // those segments may hold the only record of the highest id
	for c.canReleaseOldest() {
		c.ledger.dropOldest()
	}
	c.cursor, c.cursorID = 0, 0
	c.source.release()
	c.log.Release(c.ledger.oldest)
}

// blocker returns the job of the oldest segment whose body could not be read, or zero.
func (c *compactor) blocker() uint64 {
	if id := c.source.unreadable; c.inOldest(id) != nil {
		return id
	}
	return 0
}
