package tube

// DescribeStored is Describe for a journal's copy of a job, in which an unconfirmed
// reservation has been taken back.
func (s *Scheduler) DescribeStored(id uint64) *Job {
	if r := s.jobs.find(id); r != 0 {
		return s.store.describeConfirmed(r)
	}
	return nil
}
