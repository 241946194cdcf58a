package payload

import (
	"crypto/sha256"
	"encoding/binary"
)

// A Basis is what a job is compared by, to find its duplicates.
type Basis uint8

const (
	// NoKey is for a job in which the paths find no key. It is never a duplicate.
	NoKey Basis = iota
	// MustRun is for a job that its framework keeps track of, or may. It is never a duplicate.
	MustRun
	// Values is for a job that is compared by its class and the values at the paths.
	Values
	// WholeJob is for a job that lacks some of those values, or has no paths to go by.
	WholeJob
)

// An Identity says which jobs are duplicates: those that are Comparable, and have equal ones.
type Identity struct {
	Basis Basis
	Hash  [sha256.Size]byte
	// ByDelay is set for a Laravel job. Its duplicates must also wait for the same delay, or
	// both be ready, since the delay is a part of the task that its body does not always show.
	ByDelay bool
}

// Comparable reports whether the job can be a duplicate, or have one.
func (id *Identity) Comparable() bool { return id.Basis == Values || id.Basis == WholeJob }

// Identify returns a body's identity at a feature level. Without paths, all of the job counts.
func Identify(body []byte, paths []string, level int) Identity {
	if level < Level {
		return level2Identity(body, paths, level)
	}
	f := finders.Get().(*finder)
	defer f.release()
	// No body that has a value at a path begins with this byte, so none has the hash of a key.
	f.identity = append(f.identity[:0], 0)

	job, isLaravel := readLaravel(body)
	if isLaravel && f.mustRun(&job) {
		return Identity{Basis: MustRun}
	}
	if len(paths) > 0 {
		if isLaravel {
			f.addLaravelHandler(&job)
		} else {
			class, _ := f.class(body)
			f.addPart(class)
		}
		var found, complete bool
		switch f.identity, found, complete = f.appendKey(f.identity, body, paths); {
		case !found:
			return Identity{Basis: NoKey}
		case complete:
			return Identity{Basis: Values, Hash: sha256.Sum256(f.identity), ByDelay: isLaravel}
		}
	}
	if isLaravel {
		f.identity = appendLastingFields(f.identity[:0], body)
		body = f.identity
	}
	return Identity{Basis: WholeJob, Hash: sha256.Sum256(body), ByDelay: isLaravel}
}

// addPart adds a text to the identity, in such a way that it cannot run into the next.
func (f *finder) addPart(text []byte) {
	f.identity = append(binary.AppendUvarint(f.identity, uint64(len(text))), text...)
}
