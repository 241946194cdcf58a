package tube

import "math"

// oldestWait returns the longest that any job in a queue of ready jobs has been ready.
//
// Of two jobs with equal priority, the later one cannot have become ready before the
// earlier one was put. So the search of each priority ends at the first job that was put
// after the oldest so far became ready, which is mostly the first or the second. To bound
// the cost, it looks at no more than 256 jobs.
func (c *common) oldestWait(q *queue) Time {
	oldest := c.now
	for r, left := q.first(), 256; r != 0 && left > 0; left-- {
		j := c.jobs.at(r)
		if oldest = min(oldest, j.at); j.created < oldest {
			r = q.next(&c.jobs, r)
		} else {
			r = q.firstAfter(&c.jobs, key{q.in(&c.jobs).key(r).major, math.MaxUint64})
		}
	}
	return c.now - oldest
}
