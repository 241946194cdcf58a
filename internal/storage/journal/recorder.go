package journal

import (
	"slices"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/codec"
	"beanpole/internal/sys/logging"
	"beanpole/tube"
	"beanpole/wal"
)

// The recorder is the scheduler's tube.Journal. It encodes each change, and keeps the ledger.
//
// One admitted command may end or begin any number of reservations, and none of those
// records can be refused. So beyond maxUnadmitted bytes, or once they have taken a new block
// of the disk, they are deferred: they wait in memory until the scheduler has returned, and
// the Admission can make room between them.
type recorder struct {
	log    *wal.Log
	ledger *ledger
	budget *budget
	syncer *Syncer
	ids    idLimit
	skew   tube.Time // the wall clock less the scheduler's

	unadmitted int // bytes since the last admission, in which a new block counts in full
	deferred   [][]byte
	// These are set for the scheduler's next call, and for the compactor's copies.
	holdsExpiry, exactRoom bool

	written  uint64
	appended int64 // bytes since the last commit

	head     []byte   // the record being encoded
	altered  tube.Job // what storable last returned
	refusals zerolog.Logger
}

// maxUnadmitted is half of the least margin.
const maxUnadmitted = blockSize / 4

var _ tube.ReserveJournal = (*recorder)(nil)

func newRecorder(log *wal.Log, l *ledger, b *budget, s *Syncer, ids idLimit, messages zerolog.Logger) *recorder {
	return &recorder{log: log, ledger: l, budget: b, syncer: s, ids: ids, refusals: logging.Limited(messages, 1)}
}

func (r *recorder) append(head, body []byte) tube.Receipt {
	segment, size := r.log.Append(head, body)
	r.syncer.essential = true
	r.written++
	r.appended += int64(size)
	_, end := r.log.Size()
	return receipt(segment, end-int64(size), size)
}

// appendOrDefer is for a record that nothing refers to.
func (r *recorder) appendOrDefer() {
	if r.unadmitted > maxUnadmitted || len(r.deferred) > 0 {
		r.deferred = append(r.deferred, slices.Clone(r.head))
		return
	}
	r.appendAdmitted(r.head)
}

func (r *recorder) appendAdmitted(record []byte) {
	_, before := r.log.Size()
	stored := r.append(record, nil)
	r.unadmitted += int(stored.Size)
	if rolled := stored.Offset != before; rolled || stored.Offset+int64(stored.Size) > roundToBlocks(before) {
		r.unadmitted += blockSize
	}
}

func (r *recorder) takeAppended() (bytes int64) {
	bytes, r.appended = r.appended, 0
	return bytes
}

func (r *recorder) Store(job *tube.Job, body []byte) tube.Receipt { return r.store(job, body, false) }

func (r *recorder) store(job *tube.Job, body []byte, lost bool) tube.Receipt {
	if job.Receipt.Size == 0 {
		r.useID(job.ID)
	}
	if r.head = r.head[:0]; lost {
		r.head = append(r.head, kindLost)
	}
	r.head = appendJob(r.head, r.storable(job), r.skew)
	stored := r.append(r.head, body)
	r.ledger.forget(job.Receipt)
	r.ledger.keepJob(job.ID, stored)
	return stored
}

func (r *recorder) Update(job *tube.Job) tube.Receipt {
	job = r.storable(job)
	r.head = appendStatus(r.head[:0], kindStatus, job, r.skew)
	r.appendOrDefer()
	return r.ledger.amend(job)
}

func (r *recorder) Reserve(job *tube.Job) tube.Receipt {
	essential := r.syncer.essential
	stored := r.Update(job)
	r.syncer.essential = essential
	return stored
}

func (r *recorder) Move(job *tube.Job) tube.Receipt {
	job = r.storable(job)
	r.head = appendHome(appendStatus(appendKeys(r.head[:0], job), kindMove, job, r.skew), job)
	r.appendOrDefer()
	return r.ledger.amend(job)
}

func (r *recorder) Delete(id uint64, stored tube.Receipt) {
	r.head = codec.AppendNumbers(append(r.head[:0], kindDelete), id)
	r.appendOrDefer()
	r.ledger.forget(stored)
}

func (r *recorder) Pause(name string, length uint32, until tube.Time) {
	r.pause(noteKey{kind: kindPause, name: name}, length, until)
}

func (r *recorder) PauseGroup(name, group string, length uint32, until tube.Time) {
	r.pause(noteKey{kindGroupPause, name, group}, length, until)
}

func (r *recorder) pause(key noteKey, length uint32, until tube.Time) {
	old, paused := r.ledger.notes[key]
	if r.ledger.forgetNote(key); length == 0 {
		if !paused || old.until <= until {
			return // a restart would find it unpaused without a record too
		}
		until = -r.skew
	}
	r.head = appendPause(r.head[:0], key.kind, key.name, length, until+r.skew)
	if key.kind == kindGroupPause {
		r.head = codec.AppendBytes(r.head, key.group)
	}
	if length == 0 {
		r.appendOrDefer()
		return
	}
	r.ledger.keepNote(key, note{slices.Clone(r.head), r.append(r.head, nil), until})
}

// Schedule records a schedule's last run, whose time is the wall clock's already.
func (r *recorder) Schedule(name string, state tube.Schedule) {
	key := noteKey{kind: kindSchedule, name: name}
	r.ledger.forgetNote(key)
	r.head = appendSchedule(r.head[:0], name, state)
	if stored := r.append(r.head, nil); state.Last != 0 {
		r.ledger.keepNote(key, note{slices.Clone(r.head), stored, tube.Never})
	}
}

func (r *recorder) HasRoom(toGrow bool) bool {
	if !toGrow {
		return !r.holdsExpiry
	}
	if r.budget.hasRoomToGrow() {
		return true
	}
	r.refusals.Error().Msg("refusing to release, bury or move jobs, or to pause tubes: the disk is full; deleting jobs will free some")
	return false
}

// storable returns a job as its next record is to have it, which is valid until the next call.
//
// A reload can give any job a wait or keys when the disk is already full. So these are left
// out if they would add to the live data and there is no room for that. After a restart such
// a job expires late, never early, and its keys are read again.
func (r *recorder) storable(job *tube.Job) *tube.Job {
	// A buried job's time is stored without the skew, so its wait makes up for that.
	if r.skew != 0 && job.State == tube.Buried && job.Expires {
		r.altered = *job
		job = &r.altered
		job.Waited -= r.skew
	}
	if job.Waited <= 0 && !hasKeys(job) || job.Receipt.Size == 0 || !r.ledger.grows(job) || !r.exactRoom && r.budget.hasRoomToGrow() {
		return job
	}
	r.altered = *job
	job = &r.altered
	if job.Waited = min(0, job.Waited); r.ledger.grows(job) {
		job.Keys = tube.Keys{}
	}
	return job
}
