package tube

// OwnServable leaves out the members of a pool.
func (s *Scheduler) OwnServable(name string) int {
	if t := s.tubes.byName[name]; t != nil {
		return t.servable()
	}
	return 0
}
