package tube

// Reports counts the attempts that their workers have said went wrong.
type Reports struct {
	Failed  uint64 `json:",omitempty"` // the worker has given the job up
	Retried uint64 `json:",omitempty"` // it will be tried again
}

func (r *Reports) addReports(other Reports) {
	r.Failed += other.Failed
	r.Retried += other.Retried
}

// CountReports adds to the counters of a tube, which may have gone with its last job.
func (s *Scheduler) CountReports(name string, reports Reports) {
	s.stats.addReports(reports)
	if t := s.tubes.byName[name]; t != nil {
		s.tubes.copyForSnapshot(t)
		t.stats.addReports(reports)
	} else if r := s.tubes.records.byName[name]; r != nil {
		r.earlier.Reports.addReports(reports)
	}
}

// Attempt returns a job's tube and how often it has been reserved, or nothing if there is no
// such job. It costs less than Describe.
func (s *Scheduler) Attempt(id uint64) (tube string, reserves uint32) {
	r := s.jobs.find(id)
	if r == 0 {
		return "", 0
	}
	return s.tubes.tubeOf(s.jobs.at(r)).name, s.jobs.count(r, reserveCount)
}
