package tube

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"beanpole/internal/payload"
)

// A fingerprint stands for a job's unique key, so that the job's body is read only
// once. It is the first half of a SHA-256 hash.
type fingerprint [16]byte

var (
	unread = fingerprint{}  // the job's body has not been looked at
	noKey  = fingerprint{1} // the body has no key, so the job is never a duplicate
)

func (p *Policy) unique() bool { return p.Unique || p.UniqueBy != "" }

func (p *Policy) sameKeyAs(other *Policy) bool {
	return p.unique() == other.unique() && p.UniqueBy == other.UniqueBy && slices.Equal(p.UniqueByAlso, other.UniqueByAlso)
}

// reach returns how far the policy's paths go at a feature level. A path of one name
// never enters a string, so its keys need not be read again when the level rises.
func (p *Policy) reach(level int) payload.Reach {
	hasSteps := func(path string) bool { return strings.Contains(path, ".") }
	if level >= secondLevel && (hasSteps(p.UniqueBy) || slices.ContainsFunc(p.UniqueByAlso, hasSteps)) {
		return payload.IntoPHP
	}
	return payload.JSONOnly
}

// fingerprint reads the key of a body. Keys with different salts never match.
func (p *Policy) fingerprint(salt uint64, reach payload.Reach, body []byte) fingerprint {
	if p.UniqueBy == "" {
		return salted(salt, sha256.Sum256(body))
	}
	paths := append(append(make([]string, 0, 8), p.UniqueBy), p.UniqueByAlso...)
	key, found := payload.AppendKey(make([]byte, 0, 1024), body, paths, reach)
	if !found {
		return noKey
	}
	return salted(salt, sha256.Sum256(key))
}

func salted(salt uint64, hash [sha256.Size]byte) fingerprint {
	binary.LittleEndian.PutUint64(hash[:], binary.LittleEndian.Uint64(hash[:])+salt)
	return fingerprint(hash[:])
}
