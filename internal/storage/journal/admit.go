package journal

import (
	"github.com/rs/zerolog"

	"beanpole/tube"
	"beanpole/wal"
)

// putOverhead is the most that a new job's record takes besides its body.
const putOverhead = 320

type admission struct {
	refusedPut bool   // so compaction should free what it can
	retryUpTo  uint64 // the last segment that PrepareRetry may compact; zero if it is not at work

	refusals, growthRefusals zerolog.Logger
}

// AdmitPut reports whether a job with a body of this size can be stored.
func (j *Journal) AdmitPut(size int) bool {
	err := j.makeRoomToStore(forPuts, size+putOverhead)
	if err != nil && j.reclaim(j.putThreshold()) {
		err = j.makeRoomToStore(forPuts, size+putOverhead)
	}
	return j.admitted(err)
}

// AdmitRetry is AdmitPut for the copy of a job that a worker will delete next. It
// may use room that other puts must leave. PrepareRetry should come first.
func (j *Journal) AdmitRetry(size int) bool { return j.admitted(j.makeRoomToRetry(size)) }

// PrepareRetry compacts one segment if a retry needs that, and reports whether there
// is no more to do for it. The garbage may lie behind all the live data, so this is
// called again and again, with other commands in between.
func (j *Journal) PrepareRetry(size int) (done bool) {
	if !j.HasRoomToRetry(size) {
		if j.retryUpTo == 0 {
			_, j.retryUpTo = j.log.Segments()
		}
		if j.oldest <= j.retryUpTo && (j.reclaim(j.margin()/2) || j.postponed > 0) {
			return false
		}
	}
	j.retryUpTo = 0
	return true
}

// HasRoomToRetry reports whether a retry needs no PrepareRetry.
func (j *Journal) HasRoomToRetry(size int) bool {
	if j.makeRoomToRetry(size) != nil {
		return false
	}
	j.retryUpTo = 0
	return true
}

// AwaitsReads reports whether compaction can free no room until some reads have ended.
func (j *Journal) AwaitsReads() bool { return j.postponed > 0 }

func (j *Journal) makeRoomToRetry(size int) error {
	if j.makeRoomToStore(forPuts, size+putOverhead) == nil {
		return nil
	}
	return j.makeRoomToStore(forGrowth, size+putOverhead)
}

func (j *Journal) admitted(err error) bool {
	if j.refusedPut = err != nil; j.refusedPut {
		j.refusals.Error().Err(err).Msg("refusing puts: the disk has no room for the log; deleting jobs will free some")
	}
	return err == nil
}

// AdmitChange reports whether a command other than put can be recorded. When
// the workers' margin is used up, it first compacts, however long that and its reads take. It
// fails only if a body cannot be read, or something else has taken the space that this freed.
func (j *Journal) AdmitChange() bool {
	for _, last := j.log.Segments(); j.oldest <= max(last, 1); {
		if j.hasReserve(j.reserveFor(forWork, j.footprint())) {
			return true
		}
		if !j.reclaimNow(j.margin() / 2) {
			break
		}
	}
	if j.isBlocked() { // what is left of the reserve is for the copy, or there would be no way back
		j.refusals.Error().Uint64("job", j.blocker).Str("file", wal.SegmentName(j.oldest)).
			Msg("refusing changes: the disk is full, and the log cannot be compacted until this file's jobs are readable again, or deleted")
		return false
	}
	err := j.log.MakeRoom(maxHead, true)
	if err != nil {
		j.refusals.Error().Err(err).Msg("refusing all changes: the disk is full, and the log's reserve is used up")
	}
	return err == nil
}

// AdmitDelete is AdmitChange for the deletion of a job. That of a job which holds
// compaction up is always let in: it spares a copy that is longer than its record.
func (j *Journal) AdmitDelete(id uint64) bool {
	if j.AdmitChange() {
		return true
	}
	job := j.scheduler.Describe(id)
	return job != nil && j.number(job.Receipt) == j.oldest && j.log.MakeRoom(maxHead, true) == nil
}

// AdmitGrowth is AdmitChange for a command that may add to the live data.
func (j *Journal) AdmitGrowth() bool { return j.AdmitChange() && j.MayGrow() }

var _ tube.Rationer = (*Journal)(nil)

// MakeRoom is AdmitChange for records that cannot be refused.
func (j *Journal) MakeRoom(s *tube.Scheduler) {
	j.scheduler = s // during a restart, this is called before Open has set the scheduler
	j.AdmitChange()
}

// MayGrow reports whether the live data may grow by a few hundred bytes. Space
// that compaction can win back counts towards the reserve here, or else the
// workers' own records would soon stop them from releasing jobs.
func (j *Journal) MayGrow() bool {
	if j.hasRoomToGrow() {
		return true
	}
	j.growthRefusals.Error().Msg("refusing to release, bury or move jobs, or to pause tubes: the disk is full; deleting jobs will free some")
	return false
}

func (j *Journal) hasRoomToGrow() bool {
	f := j.footprint()
	return j.hasReserve(j.reserveFor(forGrowth, f) - f.savings)
}
