package tube

// Move takes a job that nobody holds to another tube. It keeps its id, its state
// and its order among jobs of equal priority. Its Attempts start again at zero, and so does
// its wait. A dead letter keeps its origin, unless that is where it goes.
func (s *Scheduler) Move(id uint64, to string) bool {
	r := s.jobs.find(id)
	if r == 0 || s.jobs.at(r).state == Reserved {
		return false
	}
	s.lifecycle.move(r, to)
	s.lifecycle.serve()
	return true
}

// Return makes a dead letter that nobody holds ready in the tube it came from.
func (s *Scheduler) Return(id uint64) bool {
	r := s.jobs.find(id)
	if r == 0 || s.jobs.at(r).state == Reserved || !s.lifecycle.returnToOrigin(r) {
		return false
	}
	s.lifecycle.serve()
	return true
}

func (lc *lifecycle) move(r ref, to string) {
	lc.observe(EventMove, r, to)
	j := lc.jobs.at(r)
	origin := lc.store.origins[j.id]
	if origin == to || lc.legacy.dropsOrigins {
		origin = ""
	}
	lc.leave(r)
	lc.relocate(r, to, origin, j.state, lc.timeAfterMove(j, to))
}

// timeAfterMove returns the At of a job that is moved. A wait is counted from there,
// perhaps by an ExpireAfter that comes later, so it must not reach back into the old tube.
func (lc *lifecycle) timeAfterMove(j *job, to string) Time {
	switch {
	case lc.legacy.movesKeepTime || !j.state.expires():
		return j.at
	case j.state == Buried:
		return lc.nextBurial(lc.tubes.tubeNamed(to))
	}
	return lc.now
}

func (lc *lifecycle) returnToOrigin(r ref) bool {
	origin, ok := lc.store.origins[lc.jobs.at(r).id]
	if ok {
		lc.observe(EventMove, r, origin)
		lc.leave(r)
		lc.relocate(r, origin, "", Ready, lc.now)
	}
	return ok
}

// relocate puts a job into a queue of another tube. The job must have left its old queue.
func (lc *lifecycle) relocate(r ref, to, origin string, state State, at Time) {
	j := lc.jobs.at(r)
	from := lc.tubes.tubeOf(j)
	j.attempts = 0
	lc.setTube(r, to, origin, new(lc.store.keysOf(from, r)))
	if lc.tubes.tubeOf(j).expiry.enabled() && state.expires() {
		lc.jobs.setWaited(r, min(0, at-lc.now)) // see movesKeepTime
	}
	lc.enter(r, state, at)
	lc.store.recordMove(r)
	lc.tubes.maybeDrop(from)
}

// setTube gives a job that is in no queue its tube, its origin, and the keys that hold there.
func (lc *lifecycle) setTube(r ref, to, origin string, keys *Keys) {
	lc.leaveTube(r)
	j, t := lc.jobs.at(r), lc.tubes.tubeNamed(to)
	j.tube = t.number
	lc.giveKeys(t, r, keys)
	if origin != "" {
		lc.store.origins[j.id] = origin
	}
}

// leaveTube drops what is kept about a job, which is in no queue, for its tube's sake.
func (lc *lifecycle) leaveTube(r ref) {
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	delete(lc.store.origins, j.id)
	lc.jobs.setWaited(r, 0)
	lc.store.index.forget(r)
	if t.groups != nil {
		lc.groups.assign(t, r, "")
	}
	t.overdraft = max(0, t.overdraft-1)
}
