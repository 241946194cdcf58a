package tube

import "iter"

// FreshWaits yields each ready or buried job whose wait is not known, without its body,
// and with the status that starts its wait now. That is for a journal that has lost
// records, since those may have told of a reservation, a delay or a move. The loader's
// own jobs do not change.
func (l *Loader) FreshWaits(known map[uint64]bool) iter.Seq[*Job] {
	s := l.s
	return func(yield func(*Job) bool) {
		for r := range s.jobs.last {
			job := s.store.describe(r + 1)
			if known[job.ID] || !job.State.expires() {
				continue
			}
			if job.State == Ready {
				job.At = s.now
			}
			job.Waited = min(0, job.At-s.now) // a buried job keeps its time, which orders it
			if !yield(job) {
				return
			}
		}
	}
}
