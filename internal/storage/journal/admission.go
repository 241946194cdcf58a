package journal

import (
	"github.com/rs/zerolog"

	"beanpole/internal/sys/logging"
	"beanpole/wal"
)

// putOverhead is the most that a new job's record takes besides its body, unless both its
// tube and its group have long names. A margin then pays for the rest.
const putOverhead = 320

// The Admission decides which commands the disk has room for, and has the compactor make
// that room. It must be asked before each call of the scheduler that may change a job.
type Admission struct {
	log       *wal.Log
	ledger    *ledger
	budget    *budget
	recorder  *recorder
	compactor *compactor

	retryUpTo uint64 // the last segment that PrepareRetry may compact; zero if it is not at work
	refusals  zerolog.Logger
}

func newAdmission(c *compactor, messages zerolog.Logger) *Admission {
	return &Admission{log: c.log, ledger: c.ledger, budget: c.budget, recorder: c.recorder, compactor: c, refusals: logging.Limited(messages, 1)}
}

// writeDeferred ends what the scheduler's last call has left. See recorder.
func (a *Admission) writeDeferred() {
	r := a.recorder
	for _, record := range r.deferred {
		if r.unadmitted > maxUnadmitted {
			r.unadmitted = 0
			a.makeRoomForWork()
		}
		r.appendAdmitted(record)
	}
	r.deferred = nil
}

// Put reports whether a job with a body of this size can be stored.
func (a *Admission) Put(size int) bool {
	a.writeDeferred()
	err := a.budget.makeRoomToStore(forPuts, size+putOverhead)
	if err != nil && a.compactor.reclaim(a.compactor.putThreshold()) {
		err = a.budget.makeRoomToStore(forPuts, size+putOverhead)
	}
	return a.admitted(err)
}

// Retry is Put for the copy of a job that a worker will delete next. It may use room
// that other puts must leave. PrepareRetry should come first.
func (a *Admission) Retry(size int) bool { return a.admitted(a.makeRoomToRetry(size)) }

// HasRoomToRetry reports whether a retry needs no PrepareRetry.
func (a *Admission) HasRoomToRetry(size int) bool {
	if a.makeRoomToRetry(size) != nil {
		return false
	}
	a.retryUpTo = 0
	return true
}

// PrepareRetry compacts one segment if a retry needs that, and reports whether there
// is no more to do for it. The garbage may lie behind all the live data, so this is
// called again and again, with other commands in between.
func (a *Admission) PrepareRetry(size int) (done bool) {
	if !a.HasRoomToRetry(size) {
		if a.retryUpTo == 0 {
			_, a.retryUpTo = a.log.Segments()
		}
		if a.ledger.oldest <= a.retryUpTo && (a.compactor.reclaim(a.budget.margin()/2) || a.AwaitsReads()) {
			return false
		}
	}
	a.retryUpTo = 0
	return true
}

// AwaitsReads reports whether compaction can free no room until some reads have ended.
func (a *Admission) AwaitsReads() bool { return a.compactor.postponed > 0 }

func (a *Admission) makeRoomToRetry(size int) error {
	if a.writeDeferred(); a.budget.makeRoomToStore(forPuts, size+putOverhead) == nil {
		return nil
	}
	return a.budget.makeRoomToStore(forGrowth, size+putOverhead)
}

func (a *Admission) admitted(err error) bool {
	if a.compactor.wanted = err != nil; err != nil {
		a.refusals.Error().Err(err).Msg("refusing puts: the disk has no room for the log; deleting jobs will free some")
		return false
	}
	a.recorder.unadmitted = 0
	return true
}

// Change reports whether a command other than put can be recorded. When the workers' margin
// is used up, it first compacts, however long that and its reads take. It fails only if a
// body cannot be read, or something else has taken the space that this freed.
func (a *Admission) Change() bool {
	a.writeDeferred()
	ok := a.makeRoomForWork()
	a.recorder.unadmitted, a.recorder.holdsExpiry = 0, !ok || a.compactor.source.store.Backlogged()
	return ok
}

// reclaimUntil compacts the log once at most, and reports whether that was enough.
func (a *Admission) reclaimUntil(enough func() bool) bool {
	for _, last := a.log.Segments(); !enough(); {
		if a.ledger.oldest > max(last, 1) || !a.compactor.reclaimNow(a.budget.margin()/2) {
			return false
		}
	}
	return true
}

func (a *Admission) makeRoomForWork() bool {
	if a.reclaimUntil(func() bool { return a.budget.has(forWork) }) {
		return true
	}
	if id := a.compactor.blocker(); id != 0 { // what is left of the reserve is for the copy, or there would be no way back
		a.refusals.Error().Uint64("job", id).Str("file", wal.SegmentName(a.ledger.oldest)).
			Msg("refusing changes: the disk is full, and the log cannot be compacted until this file's jobs are readable again, or deleted")
		return false
	}
	err := a.log.MakeRoom(maxHead, true)
	if err != nil {
		a.refusals.Error().Err(err).Msg("refusing all changes: the disk is full, and the log's reserve is used up")
	}
	return err == nil
}

// Delete is Change for the deletion of a job. That of a job which holds compaction
// up is always let in: it spares a copy that is longer than its record.
func (a *Admission) Delete(id uint64) bool {
	return a.Change() || a.compactor.inOldest(id) != nil && a.log.MakeRoom(maxHead, true) == nil
}

// HasSpareRoom reports whether the disk has room for records that can be done without.
func (a *Admission) HasSpareRoom() bool { return a.budget.has(forPuts) }

// Growth is Change for a command that may add to the live data.
func (a *Admission) Growth() bool {
	if !a.Change() {
		return false
	}
	b := a.budget
	if b.hasRoomToGrow() {
		return true
	}
	a.reclaimUntil(func() bool { return b.hasRoomToGrow() || !b.canAffordGrowth(b.footprint()) })
	return a.recorder.HasRoom(true)
}
