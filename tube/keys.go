package tube

import (
	"fmt"
	"hash/crc32"
)

// NoGroup is the group of the jobs in which GroupBy finds nothing.
const NoGroup = "-"

// Keys are what the policies need to know of a job's body. The caller reads them by the
// tube's KeyRules, and they stay with the job for as long as those do.
type Keys struct {
	Group     string // empty unless its tube has groups; see GroupStats
	GroupRule ruleID // by which Group was read, if it was

	Fingerprint Fingerprint
	UniqueRule  ruleID // likewise
}

// A Fingerprint is equal in jobs that are duplicates. A job with the zero value never is one.
type Fingerprint struct {
	Hash [12]byte
	// ByDelay tells that duplicates must also wait for the same delay, or both be ready.
	ByDelay bool
}

// KeyRules say which keys a tube needs.
type KeyRules struct{ Group, Unique KeyRule }

// A KeyRule says how to read one key from a body.
type KeyRule struct {
	ID    ruleID // zero if the key is not needed
	Paths []string
	Level int // the feature level, on which the meaning of the paths depends
}

// A ruleID is a hash of a KeyRule. Logs store it, so it must not change.
type ruleID uint32

func newKeyRule(paths []string, level int) KeyRule {
	hash := crc32.ChecksumIEEE(fmt.Appendf(nil, "%d %q", level, paths))
	return KeyRule{ID: ruleID(hash | 1).atLevel(level), Paths: paths, Level: level}
}

func (p *Policy) unique() bool { return p.Unique || p.UniqueBy != "" }

func (p *Policy) uniqueKeyRule(level int) KeyRule {
	switch {
	case p.UniqueBy != "":
		return newKeyRule(append([]string{p.UniqueBy}, p.UniqueByAlso...), level)
	case p.Unique:
		return newKeyRule(nil, level)
	}
	return KeyRule{}
}

func (rule *groupRule) keyRule() KeyRule {
	if len(rule.By) == 0 {
		return KeyRule{}
	}
	return newKeyRule(rule.By, levelOfGroups(rule.KeyLevel))
}

// KeyRules returns the rules of a tube, which need not exist, or nil if it needs no key.
// They are valid until the scheduler next does anything.
func (s *Scheduler) KeyRules(name string) *KeyRules {
	if t := s.tubes.byName[name]; t != nil {
		return s.keyless.rulesOf(t)
	}
	p, _ := s.tubes.policies.match(name)
	if len(p.GroupBy) == 0 && !p.unique() {
		return nil
	}
	return &KeyRules{new(p.groupRule(&s.legacy)).keyRule(), p.uniqueKeyRule(s.legacy.keyLevel())}
}

// UsedKeyRules is KeyRules for the tube that a client puts to.
func (s *Scheduler) UsedKeyRules(c *Client) *KeyRules {
	if !c.used.mayNeedKeys() {
		return nil
	}
	return s.keyless.rulesOf(c.used)
}

// InternGroup returns a group's name as a string, without allocating if the tube that the
// client puts to has that group.
func (c *Client) InternGroup(name []byte) string {
	if gs := c.used.groups; gs != nil {
		if g := gs.byName[string(name)]; g != nil {
			return g.name
		}
	}
	return string(name)
}

// keysOf returns the keys that a job has.
func (js *jobStore) keysOf(t *tube, r ref) (keys Keys) {
	if g := js.jobs.groupOf(r); g != nil {
		if keys.Group = g.name; t.keys != nil && !t.rescan.readsKeys() {
			keys.GroupRule = t.keys.rules.Group.ID
		}
	}
	if e := js.index.find(r); e != nil && e.key.rule != 0 {
		keys.Fingerprint, keys.UniqueRule = e.key.fingerprint(t), e.key.rule
	}
	return keys
}

// giveKeys gives a job that is in no queue those of some keys that were read by its tube's rules.
func (lc *lifecycle) giveKeys(t *tube, r ref, keys *Keys) {
	rules := lc.keyless.rulesOf(t)
	if rules == nil {
		return
	}
	if keys.GroupRule != 0 && keys.GroupRule == rules.Group.ID {
		lc.groups.assign(t, r, keys.Group)
	}
	if keys.UniqueRule != 0 && keys.UniqueRule == rules.Unique.ID {
		lc.store.index.entry(r).key = newIndexKey(t, keys)
	}
}

// SetKeys gives a job the keys that FindKeyless has asked for. It passes over those that
// were read by other rules than its tube has by now. A guess is not recorded.
func (s *Scheduler) SetKeys(id uint64, keys *Keys, guess bool) {
	r := s.jobs.find(id)
	if r == 0 {
		return
	}
	t, lc := s.tubes.tubeOf(s.jobs.at(r)), s.lifecycle
	s.store.copyForSnapshot(r)
	grouped := t.groups != nil && keys.GroupRule != 0
	if s.store.index.remove(r); grouped {
		s.groups.leave(t, r)
	}
	if lc.giveKeys(t, r, keys); grouped {
		s.groups.enter(t, r)
		s.watchers.maybeServe(t)
	}
	if s.store.index.add(r); !guess {
		s.store.recordMove(r)
	}
	s.keyless.trim(t, 2) // so that puts go on as soon as the last job has its keys
	lc.serve()
}
