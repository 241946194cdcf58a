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

// indexJob follows a job's entering a state. A key that was read by an earlier rule is
// indexed too, since that rule may come back.
func (js *jobStore) indexJob(r ref) {
	if e, j := js.index.find(r), js.jobs.at(r); e != nil && e.key.comparable() && j.state.waiting() {
		e.key.delayBy(j.currentDelay())
		js.index.add(r)
	}
}

// duplicate returns a waiting job with the same key as one that is about to be put, or zero.
// A job is no duplicate if it is a copy of the one that its client has peeked.
func (js *jobStore) duplicate(t *tube, job *NewJob, peeked uint64) (id uint64, isCopy bool) {
	if job.Keys.UniqueRule == 0 {
		return 0, false
	}
	k := newIndexKey(t, &job.Keys)
	if !k.comparable() {
		return 0, false
	}
	if r := js.jobs.find(peeked); r != 0 && js.jobs.at(r).state.waiting() {
		if e := js.index.find(r); e != nil && e.key.hash == k.hash && e.key.rule == k.rule {
			return 0, true
		}
	}
	k.delayBy(job.Delay)
	return js.jobs.at(*js.index.link(k)).id, false
}

// NotePeek tells that a client has been shown a job. A console moves or edits a job by
// putting a copy and deleting the original, so the client's next put with that job's key
// is no duplicate.
func (s *Scheduler) NotePeek(c *Client, id uint64) {
	if !s.legacy.ignoresPeeks {
		c.peeked = id
	}
}
