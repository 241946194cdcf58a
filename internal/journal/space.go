package journal

import "beanpole/tube"

// A full disk must not stop workers, since only their deletes can free it. So the
// log keeps a reserve of disk space that puts cannot use. The reserve has room to
// copy one segment's live records, room for all live records to grow as they are
// copied, a margin for error, and a second margin for the records of workers'
// commands. Compaction never has to copy those records, so it wins their room
// back.

// copyRoom is the disk space that copying one segment's live records may need. A
// record larger than a segment is covered if it is at most a quarter of the live
// data.
func (j *Journal) copyRoom(live int64) int64 {
	return min(live, max(j.config.SegmentSize, min(j.largest, live/4)))
}

func margin(live int64) int64 { return min(live/32, 512<<10) + 4096 }

// fileRoom covers the files that emptying a segment creates: the unused end of
// a new segment's last block, and the start file.
const fileRoom = 2 * 4096

// compactionReserve is the part of the reserve that compaction needs, and that
// workers' records must therefore leave unused.
func (j *Journal) compactionReserve(live int64) int64 {
	return j.copyRoom(live) + j.growth + fileRoom + margin(live)
}

func (j *Journal) reserveFor(live int64) int64 { return j.compactionReserve(live) + margin(live) }

// AdmitPut reports whether a job with a body of this size can be stored
// without touching the reserve.
func (j *Journal) AdmitPut(size int) bool {
	length := size + putOverhead
	try := func() error {
		if err := j.log.Reserve(j.reserveFor(j.live + int64(length))); err != nil {
			return err
		}
		return j.log.MakeRoom(length, false)
	}
	err := try()
	if err != nil && (j.removeDeadSegments() || j.worthReclaiming() && j.reclaimOldest()) {
		err = try()
	}
	if j.full = err != nil; j.full {
		j.refusals.Error().Err(err).Msg("refusing puts: the disk has no room for the log; deleting jobs will free some")
	}
	return !j.full
}

// putOverhead is the most that a new job's record takes besides its body.
const putOverhead = 320

// AdmitChange reports whether a command other than put can be recorded. When
// the workers' share of the reserve is used up, it first compacts, however long
// that takes. It fails only if something else has taken the space that this freed.
func (j *Journal) AdmitChange() bool {
	needed := j.compactionReserve(j.live)
	if j.log.Reserved() >= needed {
		return true
	}
	for _, last := j.log.Segments(); j.log.Reserve(needed) != nil && j.oldest <= last; {
		if total, _ := j.garbage(); !j.removeDeadSegments() && (total < margin(j.live)/2 || !j.reclaimOldest()) {
			break
		}
	}
	err := j.log.MakeRoom(maxHead, true)
	if err != nil {
		j.refusals.Error().Err(err).Msg("refusing all changes: the disk is full, and the log's reserve is used up")
	}
	return err == nil
}

// AdmitGrowth is AdmitChange for a command that may lengthen a job's record.
func (j *Journal) AdmitGrowth() bool { return j.AdmitChange() && j.MayGrow() }

var _ tube.Rationer = (*Journal)(nil)

// MakeRoom is AdmitChange for records that cannot be refused.
func (j *Journal) MakeRoom(s *tube.Scheduler) {
	j.scheduler = s // during a restart, this is called before Open has set the scheduler
	j.AdmitChange()
}

// MayGrow reports whether a job's record may get longer. Compaction cannot win
// that room back. So growth must leave half of the workers' share of the reserve,
// because AdmitChange lets that much garbage gather before it compacts.
func (j *Journal) MayGrow() bool {
	least := j.compactionReserve(j.live) + margin(j.live)/2
	if j.grown < margin(j.live)/4 || j.log.Reserved() >= least {
		return true
	}
	err := j.log.Reserve(least)
	if err != nil {
		j.growthRefusals.Error().Err(err).Msg("refusing to release, bury or move jobs: the disk is full; deleting jobs will free some")
	}
	return err == nil
}

// worthReclaiming reports whether there is enough garbage to compact on a full
// disk. Without this threshold, every few deletes would cause a segment to be
// copied.
func (j *Journal) worthReclaiming() bool {
	total, _ := j.garbage()
	return total > max(margin(j.live), j.live/16)
}

// reclaimOldest empties and removes the oldest segment in one go, since the
// reserve has no room for a second one. It reports whether it did.
func (j *Journal) reclaimOldest() bool {
	j.removeDeadSegments()
	oldest, newest := j.log.Segments()
	if need := j.segment(oldest).live + fileRoom + margin(0); j.log.Reserved() < need && j.log.Reserve(need) != nil {
		return false
	}
	if oldest == newest && j.log.Roll() != nil {
		return false
	}
	for j.segment(oldest).live > 0 {
		if _, ok := j.migrateNext(true); !ok {
			return false
		}
	}
	return j.removeDeadSegments()
}

// removeDeadSegments frees at once the space of segments that hold nothing live.
// It reports whether there were any.
func (j *Journal) removeDeadSegments() bool {
	if j.releaseDead(); !j.log.Lingering() {
		return false
	}
	err := j.syncNow()
	_ = j.log.Reserve(j.reserveFor(j.live)) // before another process takes the space
	return err == nil
}
