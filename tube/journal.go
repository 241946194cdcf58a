package tube

import (
	"math"
	"slices"
)

// A Journal records changes, so that a Loader can bring the state back.
type Journal interface {
	// Store records a whole job. If the job was stored before, its Receipt is
	// for the copy that this one replaces. It is Absent only if Rewrite was called for such a job.
	Store(job *Job) Receipt
	// Update records the new status of a job, given without its body. It returns
	// the job's receipt, which it may have amended.
	Update(job *Job) Receipt
	// Move is like Update for a job whose Tube and Origin have changed too.
	Move(job *Job) Receipt
	// Delete records that a job is gone.
	Delete(id uint64, stored Receipt)
	// Pause records a tube's pause; a length of zero ends it.
	Pause(tube string, length uint32, until Time)
	// Schedule records a schedule, except for its Puts and Skips. A Last of zero
	// removes it.
	Schedule(name string, state Schedule)
}

// A Rationer is a Journal that can run out of disk space. The scheduler's caller
// can refuse commands when space is short. It cannot refuse the records of
// reservations that end, and one disconnect or restart may cause any number of
// those. So the scheduler consults the Rationer about them.
type Rationer interface {
	// MayGrow reports whether there is room for a job to become a dead letter, which
	// makes its record permanently longer. If not, the job is buried instead.
	MayGrow() bool
	// MakeRoom is called after each record that a policy or a disconnect has added, so
	// that the journal can free space for the next. It may call Describe and Rewrite.
	MakeRoom(s *Scheduler)
}

// A Receipt says where a Journal keeps a job. The scheduler only carries it.
type Receipt struct {
	File, Size uint32
	Offset     int64 // carried only if the BodyCache has a limit, or the job is Absent
}

func (js *jobStore) receipt(r ref) Receipt {
	j := js.jobs.at(r)
	return Receipt{j.file, j.recordSize, js.jobs.number(offsetColumn, r)}
}

func (js *jobStore) setReceipt(r ref, receipt Receipt) {
	j := js.jobs.at(r)
	if j.file, j.recordSize = receipt.File, receipt.Size; js.cache.limit > 0 || j.absent() {
		js.jobs.setNumber(offsetColumn, r, receipt.Offset)
	}
}

// SetJournal gives a restored scheduler a journal that already holds its state.
// SetReceipt must have been called for each job.
func (s *Scheduler) SetJournal(journal Journal) { s.journal = journal }

// SetReceipt tells where a journal keeps a job, if there is such a job.
func (s *Scheduler) SetReceipt(id uint64, receipt Receipt) {
	if r := s.jobs.find(id); r != 0 {
		s.store.setReceipt(r, receipt)
	}
}

// Rewrite stores a job in the journal again if its receipt is for the given file,
// so that the file can be removed.
func (s *Scheduler) Rewrite(id uint64, file uint32) {
	if r := s.jobs.find(id); r != 0 && s.jobs.at(r).file == file {
		s.store.recordJob(r)
	}
}

func (js *jobStore) recordJob(r ref) {
	if js.journal != nil {
		js.setReceipt(r, js.journal.Store(js.describeForStore(r)))
	}
}

// describeForStore shows an offered job as ready. That reservation is not counted, so a
// restart must not take it back.
func (js *jobStore) describeForStore(r ref) *Job {
	job := js.describeWithBody(r)
	if job.State == Reserved && js.isOffered(job.ID) {
		job.State, job.At = Ready, js.now
	}
	return job
}

func (js *jobStore) recordStatus(r ref) {
	if js.journal != nil {
		js.setReceipt(r, js.journal.Update(js.describe(r)))
	}
}

// A Loader builds a scheduler from what a Journal was told, in the same order.
type Loader struct{ s *Scheduler }

// NewLoader starts with an empty scheduler whose clock reads now.
func NewLoader(now Time) *Loader { return &Loader{New(now, Config{})} }

// LimitBodies sets the limit of the BodyCache. It must come first.
func (l *Loader) LimitBodies(bytes int64) { l.s.BodyCache().SetLimit(bytes) }

// Store adds a job, copying its body. It returns the receipt of any earlier
// copy, which is gone.
func (l *Loader) Store(job *Job) (replaced Receipt) {
	if job.ID < l.s.store.nextID { // a higher id cannot have an earlier copy, which saves most lookups
		replaced = l.Delete(job.ID)
	}
	l.UseID(job.ID)
	js := l.s.store
	r, j := js.create(job.ID, l.s.tubes.tubeNamed(job.Tube))
	switch {
	case job.Damage == Lost:
		js.bodies.leaveOut(j, 0)
		js.damage[j.id] = damage{Damage: Lost}
	case js.cache.limit == 0 || len(job.Body) == 0:
		js.bodies.store(r, j, job.Body)
	case js.hasSpareRoom(len(job.Body)):
		js.bodies.store(r, j, job.Body)
		js.keep(j)
	default:
		js.bodies.leaveOut(j, uint32(len(job.Body)))
	}
	j.created, j.ttr = job.Created, job.TTR
	js.setReceipt(r, job.Receipt)
	if job.Origin != "" {
		l.s.store.origins[job.ID] = job.Origin
	}
	l.enter(r, &job.Status)
	return replaced
}

// Update sets a job's status. An unknown job is no error: it was deleted, or
// is stored again further on.
func (l *Loader) Update(id uint64, status *Status) {
	l.UseID(id)
	if r := l.s.jobs.find(id); r != 0 {
		l.s.lifecycle.leave(r)
		l.enter(r, status)
	}
}

// Move is like Update, and sets the job's tube and origin too.
func (l *Loader) Move(job *Job) {
	l.UseID(job.ID)
	if r := l.s.jobs.find(job.ID); r != 0 {
		j := l.s.jobs.at(r)
		from := l.s.tubes.tubeOf(j)
		l.s.lifecycle.leave(r)
		l.s.lifecycle.setTube(r, job.Tube, job.Origin)
		l.enter(r, &job.Status)
		l.s.tubes.maybeDrop(from)
	}
}

// Amend replaces the receipt of a job, if it is known, as a Journal's Update or
// Move did. The job is given without its body.
func (l *Loader) Amend(id uint64, amend func(*Job) Receipt) {
	if r := l.s.jobs.find(id); r != 0 {
		l.s.store.setReceipt(r, amend(l.s.store.describe(r)))
	}
}

func (l *Loader) enter(r ref, status *Status) {
	s := l.s
	s.store.setStatus(r, status)
	s.store.nextOrder = max(s.store.nextOrder, status.Order+1)
	state := status.State
	if state == Delayed && status.At <= s.now {
		state = Ready
	}
	s.lifecycle.enter(r, state, status.At)
}

// Delete removes a job, and returns its receipt: zero for an unknown job.
func (l *Loader) Delete(id uint64) (stored Receipt) {
	l.UseID(id)
	if r := l.s.jobs.find(id); r != 0 {
		stored = l.s.store.receipt(r)
		l.s.lifecycle.destroy(r)
	}
	return stored
}

// Pause sets a tube's pause; a length of zero ends it.
func (l *Loader) Pause(name string, length uint32, until Time) {
	if until <= l.s.now {
		length, until = 0, 0
	}
	t := l.s.tubes.tubeNamed(name)
	t.stats.Pause, t.resumeAt, t.keepsPause = length, until, length > 0
	l.s.tubes.rearm(t)
	l.s.tubes.maybeDrop(t)
}

// Schedule sets a schedule, except for its Puts and Skips. A Last of zero removes it.
func (l *Loader) Schedule(name string, state Schedule) {
	l.UseID(state.Job)
	state.Puts, state.Skips = 0, 0
	l.s.setSchedule(name, state)
}

// UseID ensures that no new job gets this id or a lower one.
func (l *Loader) UseID(id uint64) { l.s.store.nextID = max(l.s.store.nextID, id+1) }

// Finish returns the scheduler, with the jobs that were reserved put back as
// Evict puts them back. The loader must not be used again.
func (l *Loader) Finish(config Config) *Scheduler {
	s := l.s
	s.wake, s.journal, s.noticed = config.Wake, config.Journal, config.Notify
	s.setPolicies(config.Policies, math.MaxInt)
	for _, id := range l.reserved() {
		r := s.jobs.find(id)
		if s.store.uncount(r); s.tubes.tubeOf(s.jobs.at(r)).policy() != &noPolicy {
			s.lifecycle.abandon(r)
			continue
		}
		// Another restart would come to the same result, so this needs no record.
		s.lifecycle.leave(r)
		s.lifecycle.enqueue(r, 0)
	}
	return s
}

// reserved returns the reserved jobs, oldest first. It does not sort them by
// deadline, since the journal does not record a touch and so has outdated
// deadlines.
func (l *Loader) reserved() (ids []uint64) {
	jobs := &l.s.jobs
	for _, t := range l.s.tubes.byName {
		for r := t.queues[Reserved].first(); r != 0; r = t.queues[Reserved].next(jobs, r) {
			ids = append(ids, jobs.at(r).id)
		}
	}
	slices.Sort(ids)
	return ids
}
