package tube

// FreshWaits yields each ready or buried job, without its body, with the status that
// starts its wait now. That is for a journal that has lost records, since those may
// have told of a reservation, a delay or a move. The loader's own jobs do not change.
func (l *Loader) FreshWaits(yield func(*Job) bool) {
	s := l.s
	for t := s.tubes.created.end[before]; t != nil; t = t.neighbours[after] {
		for _, state := range [...]State{Ready, Buried} {
			q := &t.queues[state]
			for r, left := q.first(), q.len; r != 0; r, left = q.next(&s.jobs, r), left-1 {
				job := s.store.describe(r)
				if job.At, job.Waited = s.now, 0; state == Buried {
					job.At -= Time(left - 1) // their times order them
				}
				if !yield(job) {
					return
				}
			}
		}
	}
}
