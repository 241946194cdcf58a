package tube

import "math"

// OldestWait returns the longest that any of a tube's ready jobs has been so. It looks at
// a bounded number of jobs, and so may fall short in a tube with over 256 priorities, or
// with over 256 ready jobs that were released or delayed.
func (s *Scheduler) OldestWait(tube string) Time {
	t := s.tubes.byName[tube]
	if t == nil {
		return 0
	}
	return s.oldestWait(&t.queues[Ready])
}

// oldestWait is OldestWait for any queue of ready jobs.
//
// Of two jobs with equal priority, the later one cannot have become ready before the
// earlier one was put. So the search of each priority ends at the first job that was put
// after the oldest so far became ready, which is mostly the first or the second. Steps
// and priorities have separate bounds, so that urgent jobs cannot hide those behind them.
func (c *common) oldestWait(q *queue) Time {
	oldest, steps, priorities := c.now, 256, 256
	for r := q.first(); r != 0 && priorities > 0; {
		j := c.jobs.at(r)
		if oldest = min(oldest, j.at); j.created < oldest && steps > 0 {
			r = q.next(&c.jobs, r)
			steps--
		} else {
			r = q.firstAfter(&c.jobs, key{q.in(&c.jobs).key(r).major, math.MaxUint64})
			priorities--
		}
	}
	return c.now - oldest
}
