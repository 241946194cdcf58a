package tube

import (
	"iter"
)

// A Cursor is a place among a tube's jobs in one state. It stays valid when jobs
// come and go. Its zero value lies before them all.
type Cursor struct {
	Major, Minor uint64
}

func (c Cursor) key() key    { return key{int64(c.Major), c.Minor} }
func (k key) cursor() Cursor { return Cursor{uint64(k.major), k.order} }

// Jobs yields a tube's jobs in one state, in the order of
// service, from after the cursor. The scheduler must not be changed during the
// iteration.
//
// In a tube with GroupBy, the first 10,000 ready jobs are in the order of service, and
// the others by priority and age. Each reservation changes that order, so a later call
// may miss a job or yield it again.
func (s *Scheduler) Jobs(tube string, state State, from Cursor) iter.Seq2[Cursor, *Job] {
	return func(yield func(Cursor, *Job) bool) {
		switch t := s.tubes.byName[tube]; {
		case t == nil:
		case state != Ready || !t.groups.enabled() || t.regrouping():
			s.store.list(&t.queues[state], from, yield)
		case len(t.groups.rule.By) == 0:
			s.GroupJobs(tube, NoGroup, from)(yield)
		default:
			s.groups.listInTurns(t, from, yield)
		}
	}
}

// JobsByKey is like Jobs, but takes no notice of groups. Its cursors are its own.
func (s *Scheduler) JobsByKey(tube string, state State, from Cursor) iter.Seq2[Cursor, *Job] {
	return func(yield func(Cursor, *Job) bool) {
		if t := s.tubes.byName[tube]; t != nil {
			s.store.list(&t.queues[state], from, yield)
		}
	}
}

func (js *jobStore) list(q *queue, from Cursor, yield func(Cursor, *Job) bool) {
	r := q.firstAfter(&js.jobs, from.key())
	for r != 0 && yield(q.in(&js.jobs).key(r).cursor(), js.describe(r)) {
		r = q.next(&js.jobs, r)
	}
}

// Scan yields all jobs, each with a place from which a
// later Scan can go on. Zero is the start. The scheduler must not be changed
// during the iteration.
//
// Whatever happens between the calls, a job that exists throughout is yielded at
// least once. That holds because the scan goes from the table's last place to its
// first, and a job only ever moves to a lower place.
func (s *Scheduler) Scan(from uint64) iter.Seq2[uint64, *Job] {
	return func(yield func(uint64, *Job) bool) {
		place := uint64(s.jobs.last)
		if from != 0 {
			place = min(place, from-1)
		}
		for place > 0 && yield(place, s.store.describe(ref(place))) {
			place--
		}
	}
}

// Holder returns the id of the client that has reserved a job, or zero.
func (s *Scheduler) Holder(job uint64) uint64 {
	if res := s.store.reservations.find(job); res != nil {
		return res.client.id
	}
	return 0
}

// HeldFor returns how long ago a job was reserved, or zero if nobody holds it. A touch
// does not change that.
func (s *Scheduler) HeldFor(job uint64) Time {
	if res := s.store.reservations.find(job); res != nil {
		return s.now - res.since
	}
	return 0
}

// Held returns how many jobs the client has reserved, and yields their ids in
// no particular order.
func (c *Client) Held() (int, iter.Seq[uint64]) {
	return c.reservations.Len(), func(yield func(uint64) bool) {
		for res := range c.reservations.All() {
			if !yield(res.job) {
				return
			}
		}
	}
}

// Roles reports whether the client has ever put, and ever tried to reserve.
func (c *Client) Roles() (producer, worker bool) { return c.producer, c.worker }

// Waiting reports whether the client is in a reserve that has no answer yet.
func (c *Client) Waiting() bool { return c.waiting }

// ScanTubes names the Known tubes in no particular order, from at most limit places. Pass 0
// to begin, and then what it returns, until that is 0.
func (s *Scheduler) ScanTubes(from uint64, limit int, visit func(name string)) (next uint64) {
	end := uint64(s.tubes.byNumber.len)
	from = min(from, end)
	next = min(from+uint64(limit), end)
	for number := from; number < next; number++ {
		if name, ok := s.tubes.knownNumbered(uint32(number)); ok {
			visit(name)
		}
	}
	return next % end
}

// VisitTubes is ScanTubes with each tube's LastingStats.
func (s *Scheduler) VisitTubes(from, limit int, visit func(name string, stats TubeStats)) (next int) {
	return int(s.ScanTubes(uint64(from), limit, func(name string) {
		stats, _ := s.LastingStats(name)
		visit(name, stats)
	}))
}
