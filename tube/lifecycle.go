package tube

// The lifecycle takes jobs from one state to the next, and hands them to waiting
// clients. It has no state of its own.
type lifecycle struct {
	*common
	keyless  *keyless
	tubes    *tubeSet
	store    *jobStore
	groups   *groupIndex
	watchers *watchers
}

// destroy removes a job, and also its tube if nothing else keeps that in
// existence. Refs to other jobs are invalid afterwards.
func (lc *lifecycle) destroy(r ref) {
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	lc.leave(r)
	lc.leaveTube(r)
	lc.bodies.Remove(j.id)
	from := lc.jobs.remove(r)
	if from != 0 {
		lc.moved(from, r)
	}
	if lc.store.snapshot != nil {
		lc.store.snapshot.removed(r, from)
	}
	lc.tubes.maybeDrop(t)
}

// moved follows a job's move to another place in the table.
func (lc *lifecycle) moved(from, to ref) {
	j := lc.jobs.at(to)
	t := lc.tubes.tubeOf(j)
	t.queues[j.state].moved(&lc.jobs, from, to)
	lc.store.index.moved(from, to)
	if t.groups != nil {
		lc.groups.moved(from, to)
	}
	if x := t.expiry; x != nil && x.jobs.in(&lc.jobs).has(from) {
		x.jobs.moved(&lc.jobs, from, to)
	}
}

// enter and leave are the two halves of every change of state. Between them
// the job is in no queue, and its key may change.
func (lc *lifecycle) enter(r ref, state State, at Time) {
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	j.state, j.at = state, at
	lc.insert(t, r)
	if t.groups != nil {
		lc.groups.enter(t, r)
	}
	if t.mayNeedKeys() {
		lc.keyless.check(t, r)
	}
	if t.expiry != nil {
		lc.store.indexExpiry(t, r)
	}
	if state == Ready || t.groups != nil {
		lc.watchers.maybeServe(t)
	}
}

// insert is the part of enter that is the same for every tube.
func (lc *lifecycle) insert(t *tube, r ref) {
	j := lc.jobs.at(r)
	t.queues[j.state].insert(&lc.jobs, r)
	lc.store.count(t, j, +1)
	lc.store.index.add(r)
	if j.state == Reserved || j.state == Delayed {
		lc.tubes.rearm(t)
	}
}

func (lc *lifecycle) leave(r ref) {
	lc.store.copyForSnapshot(r)
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	t.queues[j.state].remove(&lc.jobs, r)
	lc.store.count(t, j, -1)
	lc.store.index.remove(r)
	switch j.state {
	case Reserved:
		lc.store.removeReservation(j.id)
		lc.tubes.rearm(t)
		if t.policy().Concurrency > 0 {
			lc.watchers.maybeServe(t)
		}
	case Delayed:
		lc.tubes.rearm(t)
	case Ready, Buried:
	}
	if t.groups != nil {
		lc.groups.leave(t, r)
		lc.watchers.maybeServe(t)
	}
	if t.expiry != nil {
		lc.store.stopExpiry(t, r)
		lc.watchers.maybeServe(t)
	}
}

// enqueue makes a job ready, now or after a delay.
func (lc *lifecycle) enqueue(r ref, delay Time) {
	if delay > 0 {
		lc.enter(r, Delayed, lc.now+delay)
	} else {
		lc.enter(r, Ready, lc.now)
	}
}
