package tube

import "math"

// The index of unique keys follows from the jobs, the policies and the level, so it is
// no part of a snapshot, and copies of a scheduler may build it at their own pace.
// When a tube's key changes, Reindex reads its jobs again a slice at a time. A put
// that comes before the end finishes the work first, so its answer is always right.

// indexing is the state of one tube's part of the index.
type indexing struct {
	// salt is mixed into the tube's fingerprints, which keeps them apart from other
	// tubes', and from those of its earlier policies. Zero means none yet.
	salt uint64
	// level is the keyLevel of all the fingerprints with this salt.
	level int
	// While stale, the jobs from state and cursor on may have outdated keys.
	stale  bool
	state  State
	cursor key
}

// renewIndex must come before any use of a tube's index. Like its policy, the index
// follows a change only when it is next used, so that SetLevel need not visit the tubes.
func (js *jobStore) renewIndex(t *tube) {
	t.policy() // a new one resets the index
	if level := keyLevel(js.level); level != t.index.level {
		t.index = indexing{level: level, stale: t.index.stale || t.index.salt != 0}
	}
}

func (js *jobStore) fingerprintFor(t *tube, body []byte) fingerprint {
	p := t.policy()
	if t.index.salt == 0 {
		js.lastSalt++
		t.index.salt = js.lastSalt
	}
	return p.fingerprint(t.index.salt, t.index.level, body)
}

// duplicate returns the id of a waiting job with the same key as a body that is put with
// a delay, or zero, and the fingerprint of that key.
func (js *jobStore) duplicate(t *tube, body []byte, delay uint32) (id uint64, fp fingerprint) {
	if !t.policy().unique() {
		return 0, unread
	}
	js.renewIndex(t)
	for t.index.stale {
		js.reindex(t, reindexStep)
	}
	if fp = js.fingerprintFor(t, body).delayedBy(delay); fp != noKey {
		id = js.jobs.at(*js.keys.link(fp)).id
	}
	return id, fp
}

// NotePeek tells that a client has been shown a job. A console moves or edits a job by
// putting a copy and deleting the original, so the client's next put with that job's key
// is no duplicate.
func (s *Scheduler) NotePeek(c *Client, id uint64) {
	if s.level >= thirdLevel {
		c.peeked = id
	}
}

// waitsWithKey reports whether a job is ready or delayed, and has a key. That must be
// from duplicate, which has brought the tube's index up to date.
func (js *jobStore) waitsWithKey(id uint64, fp fingerprint) bool {
	r := js.jobs.find(id)
	if r == 0 || fp == unread || fp == noKey || !js.jobs.at(r).state.waiting() {
		return false
	}
	e := js.keys.find(r)
	return e != nil && e.fingerprint.hash == fp.hash
}

// indexJob follows a job's entering a queue of a unique tube.
func (js *jobStore) indexJob(t *tube, r ref) {
	js.renewIndex(t)
	if t.index.stale {
		js.keys.forget(r) // the job may have moved behind the cursor
	}
	j := js.jobs.at(r)
	if !j.state.waiting() {
		return
	}
	e := js.keys.entry(r)
	if e.fingerprint == unread {
		switch body, ok := js.bodyForKeys(t, j); {
		case !ok:
			return
		case body == nil && j.absent():
			e.fingerprint = noKey
		default:
			e.fingerprint = js.fingerprintFor(t, body)
		}
	}
	if e.fingerprint != noKey {
		e.fingerprint = e.fingerprint.delayedBy(j.currentDelay())
		js.keys.add(r)
	}
}

// reindex goes on reading a stale tube's keys, and returns the budget that is left.
func (js *jobStore) reindex(t *tube, budget int) int {
	js.renewIndex(t)
	for x := &t.index; x.stale; {
		for r := t.queues[x.state].firstAfter(&js.jobs, x.cursor); r != 0; r = t.queues[x.state].next(&js.jobs, r) {
			if budget <= 0 {
				return 0
			}
			j := js.jobs.at(r)
			x.cursor, budget = j.key(), budget-jobCost-int(j.size)
			js.keys.remove(r)
			js.indexJob(t, r)
		}
		x.state, x.cursor = x.state+1, key{}
		x.stale = x.state < states
	}
	return budget
}

// reindexStep is the work of one slice, in bytes of bodies. A job counts as its body
// and jobCost, and a tube as jobCost for each policy that it is compared with.
const reindexStep = 512 << 10

// NeedsReindex reports whether Reindex has work to do.
func (s *Scheduler) NeedsReindex() bool { return s.unvisitedTubes > 0 }

// Reindex does a slice of the work that SetPolicies or SetLevel has put off. It changes
// nothing that a caller can see, but it spares a later Put from doing all of that work.
func (s *Scheduler) Reindex() {
	for budget := reindexStep; budget > 0 && s.unvisitedTubes > 0; budget -= jobCost {
		if t := s.tubes.byNumber[s.unvisitedTubes-1]; t != nil {
			if budget = s.store.reindex(t, budget-len(s.tubes.policies.all)*jobCost/16); t.index.stale {
				return
			}
		}
		s.unvisitedTubes--
	}
}

// ReindexFor is like Reindex, for the tube that a client puts to. It reports whether the
// client's Put would now be quick.
func (s *Scheduler) ReindexFor(c *Client) bool {
	s.store.reindex(c.used, reindexStep)
	return !c.used.index.stale
}

// AwaitsKeys reports whether a Put to a tube could miss a duplicate, since some of the
// tube's keys wait for their bodies. Like Put, it first finishes the tube's Reindex. See BodyCache.
func (s *Scheduler) AwaitsKeys(tube string) bool {
	if len(s.store.deferred) == 0 && (s.store.bodies.absent == 0 || !s.NeedsReindex()) {
		return false
	}
	t := s.tubes.byName[tube]
	if t == nil || !t.policy().unique() {
		return false
	}
	s.store.reindex(t, math.MaxInt)
	return t.deferred > 0
}
