package tube

// totals are the counters of a TubeStats that only rise. A snapshot stores the fields by name.
type totals struct {
	Puts, Deletes, Timeouts, Buries, Pauses, Flushed uint64
	Policy                                           PolicyStats
	Reports                                          Reports `json:",omitzero"`
}

func totalsOf(s *TubeStats) totals {
	return totals{s.Puts, s.Deletes, s.Timeouts, s.Buries, s.Pauses, s.Flushed, s.PolicyStats, s.Reports}
}

// hasJobs reports whether anything has been counted of a job.
func (t *totals) hasJobs() bool { return *t != totals{Pauses: t.Pauses} }

func (t *totals) add(other *totals) {
	t.Puts += other.Puts
	t.Deletes += other.Deletes
	t.Timeouts += other.Timeouts
	t.Buries += other.Buries
	t.Pauses += other.Pauses
	t.Flushed += other.Flushed
	t.Policy.Duplicates += other.Policy.Duplicates
	t.Policy.Overflows += other.Policy.Overflows
	t.Policy.DeadLetters += other.Policy.DeadLetters
	t.Policy.Expired += other.Policy.Expired
	t.Policy.Keyless += other.Policy.Keyless
	t.Reports.addReports(other.Reports)
}

func (t *totals) addTo(s *TubeStats) {
	sum := totalsOf(s)
	sum.add(t)
	s.Puts, s.Deletes, s.Timeouts, s.Buries = sum.Puts, sum.Deletes, sum.Timeouts, sum.Buries
	s.Pauses, s.Flushed, s.PolicyStats, s.Reports = sum.Pauses, sum.Flushed, sum.Policy, sum.Reports
}
