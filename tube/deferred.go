package tube

import "iter"

// A deferral is work on a job that waits for its absent body: reading its keys, or
// showing the observer a job that expires. While a tube has any, it gives out no job if
// it has groups or expiry, and its puts should wait if it is unique.
type deferral struct {
	job  uint64
	tube *tube
}

const deferralBytes = 24 // with the room for their list to grow

// bodyForKeys returns the body that a job's keys are read from, or defers that. A
// damaged job has no keys.
func (js *jobStore) bodyForKeys(t *tube, j *job) (body []byte, ok bool) {
	if body, ok = js.body(j); ok || js.damage[j.id].Damage != Intact {
		return body, true
	}
	js.deferWork(t, j)
	return nil, false
}

func (js *jobStore) deferWork(t *tube, j *job) {
	js.deferred = append(js.deferred, deferral{j.id, t})
	t.deferred++
}

// Deferred yields the jobs whose bodies the scheduler itself is waiting for. Some may
// have gone. The reader should fetch the first few, and then call Resume.
func (c *BodyCache) Deferred() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for _, d := range c.store.deferred {
			if !yield(d.job) {
				return
			}
		}
	}
}

// Resume does the work that waited for the first n of Deferred.
func (c *BodyCache) Resume(n int) {
	js, lc := c.store, c.lifecycle
	batch := js.deferred[:n]
	if js.deferred = js.deferred[n:]; len(js.deferred) == 0 {
		js.deferred = nil
	}
	for _, d := range batch {
		if r := c.jobs.find(d.job); r != 0 && c.tubes.tubeOf(c.jobs.at(r)) == d.tube {
			lc.readKeys(d.tube, r)
		}
		if d.tube.deferred--; !d.tube.dropped {
			c.tubes.rearm(d.tube)
			lc.expireFetched(d.tube, d.job)
			c.watchers.maybeServe(d.tube)
		}
	}
	lc.serve()
}

// readKeys puts a job into its tube's indexes anew.
func (lc *lifecycle) readKeys(t *tube, r ref) {
	if t.groups != nil {
		lc.groups.leave(t, r)
		lc.groups.enter(t, r)
	}
	if t.policy().unique() {
		lc.store.keys.remove(r)
		lc.store.indexJob(t, r)
	}
}

// deferExpiry reports whether the next job to expire must wait for its body, which
// the observer wants. It then defers the jobs that are overdue behind it too.
func (lc *lifecycle) deferExpiry(t *tube) bool {
	x := t.expiry
	lacks := func(r ref) bool {
		return lc.store.lacksBody(lc.jobs.at(r)) && lc.store.damage[lc.jobs.at(r).id].Damage == Intact
	}
	if x.rule.To != "" || !lacks(x.jobs.first()) || !lc.observing || !lc.tubes.observed(t) {
		return false
	}
	for r := x.jobs.first(); r != 0 && t.deferred < reviewStep && x.dueOf(&lc.jobs, r) <= lc.now; r = x.jobs.next(&lc.jobs, r) {
		lc.store.deferWork(t, lc.jobs.at(r))
	}
	lc.tubes.rearm(t)
	return true
}

// expireFetched lets a job expire, if it is due, while the reader still has its body.
func (lc *lifecycle) expireFetched(t *tube, id uint64) {
	if x := t.expiry; x.alarm() <= lc.now && lc.jobs.at(x.jobs.first()).id == id {
		lc.expire(t)
	}
}
