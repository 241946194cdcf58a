package tube

// Move takes a job that nobody holds to another tube. It keeps its id, its state
// and its order among jobs of equal priority. Its Attempts start again at zero.
// A dead letter keeps its origin, unless that is where it goes.
func (s *Scheduler) Move(id uint64, to string) bool {
	r := s.jobs.find(id)
	if r == 0 || s.jobs.at(r).state == Reserved {
		return false
	}
	s.move(r, to)
	s.serve()
	return true
}

// Return makes a dead letter that nobody holds ready in the tube it came from.
func (s *Scheduler) Return(id uint64) bool {
	r := s.jobs.find(id)
	if r == 0 || s.jobs.at(r).state == Reserved || !s.returnToOrigin(r) {
		return false
	}
	s.serve()
	return true
}

func (s *Scheduler) move(r ref, to string) {
	j := s.jobs.at(r)
	origin := s.origins[j.id]
	if origin == to || s.level < secondLevel {
		origin = ""
	}
	s.leave(r)
	s.relocate(r, to, origin, j.state, j.at)
}

func (s *Scheduler) returnToOrigin(r ref) bool {
	origin, ok := s.origins[s.jobs.at(r).id]
	if ok {
		s.leave(r)
		s.relocate(r, origin, "", Ready, s.now)
	}
	return ok
}

// relocate puts a job into a queue of another tube. The job must have left its old queue.
func (s *Scheduler) relocate(r ref, to, origin string, state State, at Time) {
	j := s.jobs.at(r)
	from := s.tubeOf(j)
	j.attempts = 0
	s.setTube(r, to, origin)
	s.enter(r, state, at)
	if s.journal != nil {
		j.receipt = s.journal.Move(s.describe(j))
	}
	s.maybeDrop(from)
}

// setTube gives a job that is in no queue its tube and its origin.
func (s *Scheduler) setTube(r ref, to, origin string) {
	s.leaveTube(r)
	j := s.jobs.at(r)
	j.tube = s.tubeNamed(to).number
	if origin != "" {
		s.origins[j.id] = origin
	}
}

// leaveTube drops what is kept about a job, which is in no queue, for its tube's sake.
func (s *Scheduler) leaveTube(r ref) {
	j := s.jobs.at(r)
	delete(s.origins, j.id)
	s.keys.forget(r)
	t := s.tubeOf(j)
	t.overdraft = max(0, t.overdraft-1)
}
