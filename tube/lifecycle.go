package tube

// The lifecycle takes jobs from one state to the next, and hands them to waiting
// clients. It has no state of its own.
type lifecycle struct {
	*common
	tubes     *tubeSet
	store     *jobStore
	watchers  *watchers
	scheduler *Scheduler // only to pass to a Rationer
}

// destroy removes a job, and also its tube if nothing else keeps that in
// existence. Refs to other jobs are invalid afterwards.
func (lc *lifecycle) destroy(r ref) {
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	lc.leave(r)
	lc.store.leaveTube(r)
	lc.store.bodies.free(&lc.jobs, j)
	lc.store.view.Body = nil // it would keep a large body alive
	from := lc.jobs.remove(r)
	if from != 0 {
		lc.tubes.tubeOf(j).queues[j.state].moved(&lc.jobs, from, r)
		lc.store.bodies.setOwner(r, j)
		lc.store.keys.moved(from, r)
	}
	if lc.store.snapshot != nil {
		lc.store.snapshot.removed(r, from)
	}
	lc.tubes.maybeDrop(t)
}

// enter and leave are the two halves of every change of state. Between them
// the job is in no queue, and its key may change.
func (lc *lifecycle) enter(r ref, state State, at Time) {
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	j.state, j.at = state, at
	t.queues[state].insert(&lc.jobs, r)
	lc.store.count(t, j, +1)
	if t.policy().unique() {
		lc.store.indexJob(t, r)
	}
	switch state {
	case Ready:
		lc.watchers.maybeServe(t)
	case Reserved, Delayed:
		lc.tubes.rearm(t)
	case Buried:
	}
}

func (lc *lifecycle) leave(r ref) {
	lc.store.copyForSnapshot(r)
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	t.queues[j.state].remove(&lc.jobs, r)
	lc.store.count(t, j, -1)
	lc.store.keys.remove(r)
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
}

// enqueue makes a job ready, now or after a delay.
func (lc *lifecycle) enqueue(r ref, delay Time) {
	if delay > 0 {
		lc.enter(r, Delayed, lc.now+delay)
	} else {
		lc.enter(r, Ready, lc.now)
	}
}
