package tube

import (
	"bytes"
	"encoding/json"
	"hash/maphash"
	"strings"
)

// uniques finds the ready and delayed jobs of unique tubes by their keys. A
// hash only narrows the search: keys are compared in full.
type uniques struct {
	seed    maphash.Seed
	first   map[uint64]uint64 // job ids, by hash
	entries map[uint64]uniqueEntry
}

// A uniqueEntry stays while its job is reserved or buried, so that a body is
// parsed only once.
type uniqueEntry struct {
	hash uint64    // zero for a body without a key
	link [2]uint64 // the previous and next ready or delayed job with this hash
}

func newUniques() uniques {
	return uniques{maphash.MakeSeed(), map[uint64]uint64{}, map[uint64]uniqueEntry{}}
}

func (p *Policy) unique() bool { return p.Unique || p.UniqueBy != "" }

// key returns the part of a body that must be unique, or false if the body lacks it.
func (p *Policy) key(body []byte) (key []byte, ok bool) {
	if p.UniqueBy == "" {
		return body, true
	}
	for name := range strings.SplitSeq(p.UniqueBy, ".") {
		var fields map[string]json.RawMessage
		if json.Unmarshal(body, &fields) != nil {
			return nil, false
		}
		body = fields[name]
	}
	var compact bytes.Buffer
	ok = json.Compact(&compact, body) == nil && compact.String() != "null"
	return compact.Bytes(), ok
}

func (u *uniques) hash(t *tube, key []byte, hasKey bool) uint64 {
	if !hasKey {
		return 0
	}
	return (maphash.Bytes(u.seed, key) + uint64(t.number)<<1) | 1
}

// duplicate returns the id of a waiting job with the same key as the body, or
// zero, and the hash of that key.
func (s *Scheduler) duplicate(t *tube, body []byte) (id, hash uint64) {
	if !t.policy.unique() {
		return 0, 0
	}
	u := &s.uniques
	key, ok := t.policy.key(body)
	hash = u.hash(t, key, ok)
	for id = u.first[hash]; id != 0; id = u.entries[id].link[after] {
		j := s.jobs.at(s.jobs.find(id))
		if other, _ := t.policy.key(s.bodies.load(j)); j.tube == t.number && bytes.Equal(key, other) {
			break
		}
	}
	return id, hash
}

// addUniqueKey indexes a job of a unique tube that has become ready or delayed.
func (s *Scheduler) addUniqueKey(t *tube, j *job) {
	u := &s.uniques
	e, known := u.entries[j.id]
	if !known {
		key, ok := t.policy.key(s.bodies.load(j))
		e.hash = u.hash(t, key, ok)
	}
	if e.hash != 0 {
		e.link = [2]uint64{after: u.first[e.hash]}
		u.relink(e.link[after], before, j.id)
		u.first[e.hash] = j.id
	}
	u.entries[j.id] = e
}

func (u *uniques) removeKey(id uint64) {
	e := u.entries[id]
	u.relink(e.link[before], after, e.link[after])
	u.relink(e.link[after], before, e.link[before])
	switch {
	case e.link[before] != 0:
	case e.link[after] != 0:
		u.first[e.hash] = e.link[after]
	default:
		delete(u.first, e.hash)
	}
}

func (u *uniques) relink(id uint64, side int, to uint64) {
	if id != 0 {
		e := u.entries[id]
		e.link[side] = to
		u.entries[id] = e
	}
}

// reindex computes the keys of a tube's jobs again, after its policy's Unique or
// UniqueBy has changed.
func (s *Scheduler) reindex(t *tube) {
	for state := range State(states) {
		for r := t.queues[state].first(); r != 0; r = s.jobs.neighbour(r, after) {
			j := s.jobs.at(r)
			if state.waiting() {
				s.uniques.removeKey(j.id)
			}
			delete(s.uniques.entries, j.id)
			if state.waiting() && t.policy.unique() {
				s.addUniqueKey(t, j)
			}
		}
	}
}
