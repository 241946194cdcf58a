package tube

import (
	"maps"
	"math"
	"slices"
)

// A Journal records changes, so that a Loader can bring the state back. It must not call
// the scheduler.
type Journal interface {
	// Store records a whole job. If the job was stored before, its Receipt is
	// for the copy that this one replaces.
	Store(job *Job, body []byte) Receipt
	// Update records the new status of a job. It returns the job's receipt, which it
	// may have amended.
	Update(job *Job) Receipt
	// Move is like Update for a job whose Tube, Origin or Keys have changed too.
	Move(job *Job) Receipt
	// Delete records that a job is gone.
	Delete(id uint64, stored Receipt)
	// Pause records a tube's pause. With a length of zero, it has ended at that time.
	Pause(tube string, length uint32, until Time)
	// PauseGroup is like Pause, for one group of a tube.
	PauseGroup(tube, group string, length uint32, until Time)
	// Schedule records a schedule, except for its Puts and Skips. A Last of zero
	// removes it.
	Schedule(name string, state Schedule)
	// HasRoom is asked before a policy moves a job, which makes its record grow for good,
	// or deletes it. If there is none, a dead letter is buried instead, and expiry waits.
	HasRoom(toGrow bool) bool
}

// A BodyStore is told of each job that comes and goes. The scheduler never asks it anything.
type BodyStore interface {
	// Add comes with about how many jobs will be served before this one. For a job that is
	// not about to be served, that is math.MaxInt32.
	Add(id uint64, body []byte, ahead int)
	Remove(id uint64)
	// Adopt tells that nothing will write to a body again, so that its Add need not copy it.
	Adopt(body []byte)
}

// distant is how many jobs are ahead of one that is not about to be served.
const distant = math.MaxInt32

// A Receipt says where a Journal keeps a job. The scheduler only carries it.
type Receipt struct {
	File, Size uint32
	Offset     int64
}

func (js *jobStore) receipt(r ref) Receipt {
	j := js.jobs.at(r)
	return Receipt{j.file, j.recordSize, int64(j.offset) + js.jobs.number(offsetColumn, r)}
}

func (js *jobStore) setReceipt(r ref, receipt Receipt) {
	j := js.jobs.at(r)
	j.file, j.recordSize, j.offset = receipt.File, receipt.Size, uint32(receipt.Offset)
	js.jobs.setNumber(offsetColumn, r, receipt.Offset-int64(j.offset))
}

// SetJournal gives a new or restored scheduler a journal that already holds its state.
// SetReceipt must have been called for each job.
func (s *Scheduler) SetJournal(journal Journal) { s.journal = journal }

// SetReceipt tells where a journal keeps a job, if there is such a job.
func (s *Scheduler) SetReceipt(id uint64, receipt Receipt) {
	if r := s.jobs.find(id); r != 0 {
		s.store.setReceipt(r, receipt)
	}
}

// ClearSize tells that a job's body is lost, and no longer counts.
func (s *Scheduler) ClearSize(id uint64) {
	if r := s.jobs.find(id); r != 0 {
		j := s.jobs.at(r)
		s.tubes.tubeOf(j).bytes -= int64(j.size)
		j.size = 0
	}
}

func (js *jobStore) recordStatus(r ref) {
	if js.journal != nil {
		js.setReceipt(r, js.journal.Update(js.describe(r)))
	}
}

func (js *jobStore) recordMove(r ref) {
	if js.journal != nil {
		js.setReceipt(r, js.journal.Move(js.describeConfirmed(r)))
	}
}

func (c *common) hasRoom(toGrow bool) bool { return c.journal == nil || c.journal.HasRoom(toGrow) }

// Record writes to an empty journal all the state that must survive a restart. It gets
// each job's body from a function, which may change the job's Size.
func (s *Scheduler) Record(journal Journal, bodyOf func(*Job) []byte) {
	journal.Delete(s.store.nextID-1, Receipt{}) // marks the highest id as used; if that job exists, it is stored below
	for r := ref(1); r <= s.jobs.last; r++ {
		job := *s.store.describeConfirmed(r)
		body := bodyOf(&job)
		job.Receipt = Receipt{}
		journal.Store(&job, body)
	}
	for name := range s.Tubes() {
		if t := s.tubes.byName[name]; t.resumeAt != 0 {
			journal.Pause(name, t.stats.Pause, t.resumeAt)
		}
	}
	for _, r := range s.tubes.absentPauses() {
		journal.Pause(r.name, r.pause, r.until)
	}
	for _, p := range s.groups.pauses.images() {
		journal.PauseGroup(p.Tube, p.Group, p.Length, p.Until)
	}
	for _, name := range slices.Sorted(maps.Keys(s.schedules)) {
		journal.Schedule(name, s.schedules[name])
	}
}
