package tube

// A tube whose jobs are being reserved asks for the bodies of its next ones, a window at a
// time. The window doubles each time that half of it has been used, and halves whenever
// one of the tube's ready jobs loses its body. So many tubes can share a small cache.
const (
	minWindow = 32 << 10
	maxWindow = 4 << 20
	// readCost is what a job counts as beside its body. It bounds the jobs in a window.
	readCost = 512
)

type readAhead struct {
	window int32
	left   int32 // of it, until the next is asked for
}

// ReadAhead returns the absent jobs that workers will soon want, in the order of
// service, and forgets them. The reader should fetch them, and then call Fill.
func (c *BodyCache) ReadAhead() (ids []uint64) {
	ids, c.store.cache.readAhead = c.store.cache.readAhead, nil
	return ids
}

// followReserve is called after each reservation, if the cache has a limit.
func (lc *lifecycle) followReserve(t *tube, j *job) {
	c, ahead := &lc.store.cache, &t.readAhead
	if j.absent() {
		c.misses++
	} else {
		c.hits++
	}
	if lc.store.bodies.absent == 0 {
		return
	}
	if ahead.left -= int32(min(j.size, maxWindow)) + readCost; ahead.left > 0 {
		return
	}
	ahead.window = int32(min(int64(max(2*ahead.window, minWindow)), maxWindow, c.limit/4))
	ahead.left = ahead.window / 2
	room := int64(ahead.window)
	lc.groups.inServiceOrder(t, func(r ref) bool {
		next := lc.jobs.at(r)
		if room -= int64(next.size) + readCost; room >= 0 && next.absent() {
			c.readAhead = append(c.readAhead, next.id)
		}
		return room > 0
	})
}

func (gi *groupIndex) inServiceOrder(t *tube, yield func(ref) bool) {
	if t.groups.enabled() && !t.regrouping() {
		gi.forecast(t, yield)
		return
	}
	q := &t.queues[Ready]
	for r := q.first(); r != 0 && yield(r); {
		r = q.next(&gi.jobs, r)
	}
}
