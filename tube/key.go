package tube

import (
	"encoding/binary"
	"math"
	"slices"

	"beanpole/internal/payload"
)

// A fingerprint stands for a job's unique key, so that the job's body is read only once.
type fingerprint struct {
	hash  [12]byte // the start of a SHA-256 hash
	delay uint32   // what the job waits for, in seconds, or anyDelay
}

// anyDelay is in the fingerprint of a job whose delay does not tell it from others.
const anyDelay = math.MaxUint32

var (
	unread = fingerprint{}                                   // the job's body has not been looked at
	noKey  = fingerprint{hash: [12]byte{1}, delay: anyDelay} // the job is never a duplicate
)

func (p *Policy) unique() bool { return p.Unique || p.UniqueBy != "" }

func (p *Policy) sameKeyAs(other *Policy) bool {
	return p.unique() == other.unique() && p.UniqueBy == other.UniqueBy && slices.Equal(p.UniqueByAlso, other.UniqueByAlso)
}

// fingerprint reads the key of a body. Keys with different salts never match.
func (p *Policy) fingerprint(salt uint64, level int, body []byte) fingerprint {
	paths := make([]string, 0, 8)
	if p.UniqueBy != "" {
		paths = append(append(paths, p.UniqueBy), p.UniqueByAlso...)
	}
	id := payload.Identify(body, paths, level)
	if !id.Comparable() {
		return noKey
	}
	fp := fingerprint{hash: [12]byte(id.Hash[:])}
	binary.LittleEndian.PutUint64(fp.hash[:], binary.LittleEndian.Uint64(fp.hash[:])+salt)
	if !id.ByDelay {
		fp.delay = anyDelay
	}
	return fp
}

// delayedBy returns the fingerprint that the job has while it waits for a delay, or with
// zero while it is ready.
func (fp fingerprint) delayedBy(seconds uint32) fingerprint {
	if fp.delay != anyDelay {
		fp.delay = min(seconds, anyDelay-1)
	}
	return fp
}

// currentDelay is zero only for a job that is not delayed, also where a backoff is the cause.
func (j *job) currentDelay() uint32 {
	if j.state != Delayed {
		return 0
	}
	return max(1, j.delay)
}
