package tube

import "slices"

// A Loader builds a scheduler from what a Journal was told, in the same order.
type Loader struct {
	s      *Scheduler
	config Config
}

// NewLoader starts with an empty scheduler whose clock reads now.
func NewLoader(now Time, config Config) *Loader {
	s := New(now, Config{Bodies: config.Bodies, Policies: config.Policies})
	s.store.index.deferred = true
	return &Loader{s, config}
}

// Store adds a job. It returns the receipt of any earlier copy, which is gone.
func (l *Loader) Store(job *Job, body []byte) (replaced Receipt) {
	js := l.s.store
	if job.ID < js.nextID { // a higher id cannot have an earlier copy, which saves most lookups
		replaced = l.Delete(job.ID)
	}
	l.UseID(job.ID)
	t := l.s.tubes.tubeNamed(job.Tube)
	r, j := js.create(job.ID, t)
	j.created, j.ttr, j.size = job.Created, job.TTR, uint32(len(body))
	js.setTimeout(r, job.Timeout)
	js.setReceipt(r, job.Receipt)
	if job.Origin != "" {
		js.origins[job.ID] = job.Origin
	}
	l.s.bodies.Add(job.ID, body, distant)
	l.s.lifecycle.giveKeys(t, r, &job.Keys)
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

// Move is like Update, and sets the job's tube, origin and keys too.
func (l *Loader) Move(job *Job) {
	l.UseID(job.ID)
	if r := l.s.jobs.find(job.ID); r != 0 {
		j := l.s.jobs.at(r)
		from := l.s.tubes.tubeOf(j)
		l.s.lifecycle.leave(r)
		l.s.lifecycle.setTube(r, job.Tube, job.Origin, &job.Keys)
		l.enter(r, &job.Status)
		l.s.tubes.maybeDrop(from)
	}
}

// Amend replaces the receipt of a job, if it is known, as a Journal's Update or
// Move did.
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
	t.stats.Pause, t.resumeAt = length, until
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

// Finish returns the scheduler, with the jobs that were reserved put back as Evict puts
// them back. The journal may be nil. The loader must not be used again.
func (l *Loader) Finish(journal Journal) *Scheduler {
	s := l.s
	s.wake, s.journal, s.noticed = l.config.Wake, journal, l.config.Notify
	s.store.index.build()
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
	for t := s.tubes.created.end[before]; t != nil; t = t.neighbours[after] {
		l.orderTurns(t)
	}
	return s
}

// orderTurns has a tube's groups take their first turns in the order of their jobs, and not
// in that of the records, which a compaction shuffles.
func (l *Loader) orderTurns(t *tube) {
	s := l.s
	if t.keys != nil && len(t.keys.suspects) > 0 {
		s.keyless.scan(t)
	}
	if t.groups == nil || len(t.groups.byName) < 2 {
		return
	}
	loaded := t.groups.lastTurn
	for state := range t.queues {
		for q, r := &t.queues[state], t.queues[state].first(); r != 0; r = q.next(&s.jobs, r) {
			if g := s.jobs.groupOf(r); g != nil && g.turn <= loaded {
				s.groups.sendToBack(t, g)
				s.groups.refresh(t, g)
			}
		}
	}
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
