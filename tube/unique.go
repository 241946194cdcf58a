package tube

import (
	"encoding/binary"
	"math"
)

// An indexKey is what the index finds a job by. It is equal in duplicates.
type indexKey struct {
	hash  [12]byte // of its Fingerprint, mixed with its tube; zero if it is never a duplicate
	delay uint32   // what the job waits for, in seconds, or anyDelay
	rule  ruleID   // zero if the job has no key
}

// anyDelay is in the key of a job whose delay does not tell it from others.
const anyDelay = math.MaxUint32

func newIndexKey(t *tube, keys *Keys) indexKey {
	k := indexKey{hash: mix(keys.Fingerprint.Hash, t), rule: keys.UniqueRule}
	if !keys.Fingerprint.ByDelay {
		k.delay = anyDelay
	}
	return k
}

func (k *indexKey) fingerprint(t *tube) Fingerprint {
	return Fingerprint{Hash: mix(k.hash, t), ByDelay: k.delay != anyDelay}
}

// mix keeps the keys of different tubes apart. It is its own inverse.
func mix(hash [12]byte, t *tube) [12]byte {
	if hash != [12]byte{} {
		binary.LittleEndian.PutUint32(hash[:], binary.LittleEndian.Uint32(hash[:])^t.number)
	}
	return hash
}

func (k *indexKey) comparable() bool { return k.hash != [12]byte{} }

// delayBy makes it the key of a job that waits for a delay, or with zero is ready.
func (k *indexKey) delayBy(seconds uint32) {
	if k.delay != anyDelay {
		k.delay = min(seconds, anyDelay-1)
	}
}

// currentDelay is zero only for a job that is not delayed, also where a backoff is the cause.
func (j *job) currentDelay() uint32 {
	if j.state != Delayed {
		return 0
	}
	return max(1, j.delay)
}

// duplicate returns a waiting job that can stand for one that is about to be put, or zero.
// The client is nil for a schedule.
func (js *jobStore) duplicate(t *tube, job *NewJob, c *Client) ref {
	if job.Keys.UniqueRule == 0 {
		return 0
	}
	k := newIndexKey(t, &job.Keys)
	if !k.comparable() {
		return 0
	}
	k.delayBy(job.Delay)
	r := *js.index.link(k)
	if r == 0 || js.legacy.keyLevel() < thirdLevel {
		return r
	}
	twin, isLaravel := js.jobs.at(r), job.Keys.Fingerprint.ByDelay
	switch {
	case twin.attempts > 0 && t.policy().MaxAttempts > 0, js.jobs.wasReserved(r) && isLaravel: // it has fewer tries left, or none
		return 0
	case c != nil && twin.id <= c.peeked: // see NotePeek
		return 0
	case c != nil && isLaravel && c.reservations.Len() > 0: // the last job of a chain shows no sign of it
		return 0
	}
	return r
}

// merge lets a job stand for a put, which is owed a whole wait before it expires.
func (lc *lifecycle) merge(t *tube, r ref) {
	t.stats.Duplicates++
	lc.stats.Duplicates++
	lc.observe(EventDuplicate, r, "")
	j, js := lc.jobs.at(r), lc.store
	if lc.legacy.keyLevel() < thirdLevel || !js.mayExpire(t, j.id) || new(js.status(r)).waitedBy(lc.now) == 0 {
		return
	}
	js.copyForSnapshot(r)
	js.setExpiring(t, r, false)
	js.jobs.setWaited(r, min(0, j.at-lc.now))
	js.indexExpiry(t, r)
	js.recordStatus(r)
	lc.watchers.maybeServe(t) // a job that is due to expire holds up its tube
}

// NotePeek tells that a client has been shown a job. A console moves or edits a job by
// putting a copy and deleting the original, and may peek at any number of others in between.
// So the client's puts are merged only into jobs that are newer than all that it has seen.
func (s *Scheduler) NotePeek(c *Client, id uint64) {
	if !s.legacy.ignoresPeeks {
		c.peeked = max(c.peeked, id)
	}
}
