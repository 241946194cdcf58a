package tube

// Move takes a job that nobody holds to another tube. It keeps its id, its state
// and its order among jobs of equal priority. Its Attempts start again at zero.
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
	s.leave(r)
	s.relocate(r, to, "", j.state, j.at)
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
	s.setTube(j, to, origin)
	s.enter(r, state, at)
	if s.journal != nil {
		j.receipt = s.journal.Move(s.describe(j))
	}
	s.maybeDrop(from)
}

// setTube gives a job that is in no queue its tube and its origin.
func (s *Scheduler) setTube(j *job, to, origin string) {
	s.forget(j)
	j.tube = s.tubeNamed(to).number
	if origin != "" {
		s.origins[j.id] = origin
	}
}

// forget drops what is kept about a job outside the table.
func (s *Scheduler) forget(j *job) {
	delete(s.origins, j.id)
	delete(s.uniques.entries, j.id)
}
