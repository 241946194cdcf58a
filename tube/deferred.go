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
	js.tubes.rearm(t)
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

// expiryAlarm is Never while the tube has deferrals, since its next expiry may be one of them.
func (t *tube) expiryAlarm() Time {
	if t.deferred > 0 {
		return Never
	}
	return t.expiry.alarm()
}

// expiryLacksBody reports whether the next job to expire must wait for its body, which the observer wants.
func (lc *lifecycle) expiryLacksBody(t *tube) bool {
	j := lc.jobs.at(t.expiry.jobs.first())
	return t.expiry.rule.To == "" && lc.store.lacksBody(j) && lc.store.damage[j.id].Damage == Intact &&
		lc.observing && lc.tubes.observed(t)
}

// deferExpiry defers the tube's first overdue jobs.
func (lc *lifecycle) deferExpiry(t *tube) {
	x := t.expiry
	for r := x.jobs.first(); r != 0 && t.deferred < reviewStep && x.dueOf(&lc.jobs, r) <= lc.now; r = x.jobs.next(&lc.jobs, r) {
		lc.store.deferWork(t, lc.jobs.at(r))
	}
}

// expireFetched lets a job expire, if it is due, while the reader still has its body.
func (lc *lifecycle) expireFetched(t *tube, id uint64) {
	if x := t.expiry; x.alarm() <= lc.now && lc.jobs.at(x.jobs.first()).id == id && !lc.expiryLacksBody(t) {
		lc.expire(t)
	}
}
