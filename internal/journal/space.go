package journal

import "beanpole/tube"

// A full disk must not stop workers, since only their deletes can free it. So
// the log keeps a reserve that puts cannot touch: room to copy one segment's
// live records, room for all of them to grow as they are copied, a margin for
// error, and as much again for workers' records. Those records are garbage from
// birth, so compaction wins their room back.

// copyRoom is what emptying one segment may take. A record larger than a
// segment is covered if it is at most a quarter of the live data.
func (j *Journal) copyRoom(live int64) int64 {
	return min(live, max(j.config.SegmentSize, min(j.largest, live/4)))
}

func margin(live int64) int64 { return min(live/32, 512<<10) + 4096 }

// fileRoom covers the files that emptying a segment creates: the unused end of
// a new segment's last block, and the start file.
const fileRoom = 2 * 4096

// floor is the part of the reserve that workers' records must leave.
func (j *Journal) floor(live int64) int64 {
	return j.copyRoom(live) + j.growth + fileRoom + margin(live)
}

func (j *Journal) reserveFor(live int64) int64 { return j.floor(live) + margin(live) }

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
	if err != nil && (j.removeLingering() || j.worthReclaiming() && j.reclaimOldest()) {
		err = try()
	}
	if j.full = err != nil; j.full {
		j.refusals.Error().Err(err).Msg("refusing puts: the disk has no room for the log; deleting jobs will free some")
	}
	return !j.full
}

// putOverhead covers a new job's record but for its body.
const putOverhead = 320

// AdmitChange reports whether a command other than put can be recorded. When
// the workers' share of the reserve is used up, it first compacts, however long
// that takes. It fails only if something else has taken the space that this freed.
func (j *Journal) AdmitChange() bool {
	floor := j.floor(j.live)
	if j.log.Reserved() >= floor {
		return true
	}
	for _, last := j.log.Segments(); j.log.Reserve(floor) != nil && j.oldest <= last; {
		if total, _ := j.garbage(); !j.removeLingering() && (total < margin(j.live)/2 || !j.reclaimOldest()) {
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
	j.scheduler = s // a restart comes here before Open has it
	j.AdmitChange()
}

// MayGrow reports whether a job's record may get longer. Compaction cannot win
// that room back, so it must leave half of the workers' share: AdmitChange lets
// that much garbage gather before it compacts.
func (j *Journal) MayGrow() bool {
	least := j.floor(j.live) + margin(j.live)/2
	if j.grown < margin(j.live)/4 || j.log.Reserved() >= least {
		return true
	}
	err := j.log.Reserve(least)
	if err != nil {
		j.growthRefusals.Error().Err(err).Msg("refusing to release, bury or move jobs: the disk is full; deleting jobs will free some")
	}
	return err == nil
}

// worthReclaiming keeps a full disk from being rewritten for every few deletes.
func (j *Journal) worthReclaiming() bool {
	total, _ := j.garbage()
	return total > max(margin(j.live), j.live/16)
}

// reclaimOldest empties and removes the oldest segment in one go, since the
// reserve has no room for a second one. It reports whether it did.
func (j *Journal) reclaimOldest() bool {
	j.removeLingering()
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
	return j.removeLingering()
}

// removeLingering frees at once the space of segments that hold nothing live.
// It reports whether there were any.
func (j *Journal) removeLingering() bool {
	if j.releaseDead(); !j.log.Lingering() {
		return false
	}
	err := j.syncNow()
	_ = j.log.Reserve(j.reserveFor(j.live)) // before another process takes the space
	return err == nil
}
