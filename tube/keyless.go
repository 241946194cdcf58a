package tube

import "beanpole/heap"

// A job lacks keys after its tube's rules have changed, after a move to a tube with other
// rules, and if its log did not have them. The caller finds such jobs, reads their bodies,
// and calls SetKeys. Until then a job without its group is not given out, and a put may miss
// its duplicate.
//
// Which jobs lack keys is state that all copies share. The search for them is not.

// tubeKeys is the state of a tube that needs keys.
type tubeKeys struct {
	rules KeyRules
	// The rule for unique keys follows from these, which may be outdated.
	policy *Policy
	level  int

	// Each job that lacks keys is among the suspects, or still to be scanned.
	suspects []uint64
	scanning bool
	state    State
	cursor   key

	turn     uint64
	position int // among the keyless tubes
}

// A keylessTube is a tube as an item of the heap in which they take turns.
type keylessTube tube

func (t *keylessTube) Before(other *keylessTube) bool { return t.keys.turn < other.keys.turn }
func (t *keylessTube) Position() *int                 { return &t.keys.position }

// keyless keeps the rules of the tubes up to date, and finds the jobs that lack keys.
type keyless struct {
	*common
	index *keyIndex

	tubes     heap.Heap[*keylessTube] // those that may have such jobs
	lastTurn  uint64
	unvisited int // tubes with lower numbers may have outdated rules
}

// mayNeedKeys is quick, so that other tubes pay nothing for keys.
func (t *tube) mayNeedKeys() bool {
	return t.keys != nil || t.policies.replacedBy != nil || t.matched.unique()
}

// rulesOf returns nil for a tube that needs no keys. Like its policy, its rules follow a
// change only when they are next used.
func (k *keyless) rulesOf(t *tube) *KeyRules {
	p := t.policy()
	if t.keys == nil {
		if !p.unique() {
			return nil
		}
		t.keys = new(tubeKeys)
	}
	x := t.keys
	if level := k.legacy.keyLevel(); x.policy != p || x.level != level {
		old := x.rules.Unique.ID
		x.policy, x.level, x.rules.Unique = p, level, p.uniqueKeyRule(level)
		if x.rules.Unique.ID != old && p.unique() {
			k.scan(t)
		}
	}
	if x.rules.Group.ID == 0 && x.rules.Unique.ID == 0 {
		return nil
	}
	return &x.rules
}

// renewAll has FindKeyless visit every tube, after a change that may concern any.
func (k *keyless) renewAll(ts *tubeSet) { k.unvisited = int(ts.byNumber.len) }

// scan has all of a tube's jobs looked at.
func (k *keyless) scan(t *tube) {
	if x := t.keys; t.stats.Jobs.Total() > 0 {
		x.suspects, x.scanning, x.state, x.cursor = nil, true, 0, key{}
		k.enlist(t)
	}
}

func (k *keyless) enlist(t *tube) {
	if t.keys.position == 0 {
		k.sendToBack(t)
	}
}

func (k *keyless) sendToBack(t *tube) {
	k.lastTurn++
	t.keys.turn = k.lastTurn
	k.tubes.Set((*keylessTube)(t))
	k.tubes.Min() // puts it in order now, so that no later search has a million to order
}

// forget follows a tube's removal.
func (k *keyless) forget(t *tube) {
	if t.keys != nil {
		k.tubes.Remove((*keylessTube)(t))
	}
}

// lacksKeys is false for groups while a rescan takes the old ones away.
func (k *keyless) lacksKeys(t *tube, r ref) bool {
	rules := &t.keys.rules
	if rules.Group.ID != 0 && k.jobs.groupOf(r) == nil && !t.rescan.readsKeys() {
		return true
	}
	e := k.index.find(r)
	return rules.Unique.ID != 0 && k.jobs.at(r).state.waiting() && (e == nil || e.key.rule != rules.Unique.ID)
}

// check follows a job's entering a state.
func (k *keyless) check(t *tube, r ref) {
	if k.rulesOf(t) != nil && k.lacksKeys(t, r) {
		t.keys.suspects = append(t.keys.suspects, k.jobs.at(r).id)
		k.enlist(t)
	}
}

// suspect returns a job if it is in the tube and lacks keys.
func (k *keyless) suspect(t *tube, id uint64) ref {
	if r := k.jobs.find(id); r != 0 && k.jobs.at(r).tube == t.number && k.lacksKeys(t, r) {
		return r
	}
	return 0
}

// searchStep is about how many jobs or tubes one call looks at.
const searchStep = 4096

// trim drops the first suspects that lack no keys, and returns the rest of its budget.
func (k *keyless) trim(t *tube, budget int) (left int) {
	x := t.keys
	if x == nil || x.position == 0 {
		return budget
	}
	for ; len(x.suspects) > 0 && budget > 0 && k.suspect(t, x.suspects[0]) == 0; budget-- {
		x.suspects = x.suspects[1:]
	}
	if len(x.suspects) == 0 && !x.scanning {
		x.suspects = nil
		k.tubes.Remove((*keylessTube)(t))
	}
	return budget
}

func (k *keyless) continueScan(t *tube, budget int) (left int) {
	for x := t.keys; x.scanning; x.scanning = x.state < states {
		q := &t.queues[x.state]
		for r := q.firstAfter(&k.jobs, x.cursor); r != 0; r, budget = q.next(&k.jobs, r), budget-1 {
			if budget <= 0 {
				return budget
			}
			if x.cursor = k.jobs.at(r).key(); k.lacksKeys(t, r) {
				x.suspects = append(x.suspects, k.jobs.at(r).id)
			}
		}
		x.state, x.cursor = x.state+1, key{}
	}
	return budget
}

// MayLackKeys reports whether FindKeyless may find anything.
func (s *Scheduler) MayLackKeys() bool { return s.keyless.unvisited > 0 || s.keyless.tubes.Len() > 0 }

// FindKeyless visits some jobs that lack keys, for as long as visit returns true. The tubes
// take turns. It reports whether its search has more to do that needs no SetKeys.
func (s *Scheduler) FindKeyless(visit func(*Job) bool) (searching bool) {
	k := s.keyless
	for left := searchStep; k.unvisited > 0 && left > 0; left -= 1 + len(s.tubes.policies.all)/4 {
		k.unvisited--
		if t := s.tubes.byNumber.at(uint32(k.unvisited)); t != nil {
			k.rulesOf(t)
		}
	}
	anyFound := false
	for turns, budget, more := k.tubes.Len(), searchStep, true; turns > 0 && budget > 0 && more; turns, budget = turns-1, budget-1 {
		top, _ := k.tubes.Min()
		k.sendToBack((*tube)(top))
		var found bool
		found, more = s.findKeyless((*tube)(top), &budget, visit)
		anyFound = anyFound || found
	}
	return k.unvisited > 0 || !anyFound && k.tubes.Len() > 0
}

// findKeyless spends some of a budget on one tube, and returns the last result of visit.
func (s *Scheduler) findKeyless(t *tube, budget *int, visit func(*Job) bool) (found, more bool) {
	if s.keyless.rulesOf(t); t.keys == nil {
		return false, true
	}
	if *budget = s.keyless.trim(t, *budget); t.keys.scanning && len(t.keys.suspects) < searchStep {
		*budget = s.keyless.trim(t, s.keyless.continueScan(t, *budget))
	}
	for _, id := range t.keys.suspects[:min(len(t.keys.suspects), searchStep)] {
		*budget--
		if r := s.keyless.suspect(t, id); r != 0 {
			if found = true; !visit(s.store.describe(r)) {
				return true, false
			}
		}
	}
	return found, true
}

// PutAwaitsKeys reports whether a put to a tube could miss a duplicate, or pass the limit
// of its group, since other jobs there may lack keys. It leaves the search to FindKeyless.
func (s *Scheduler) PutAwaitsKeys(name string) bool {
	t := s.tubes.byName[name]
	if t == nil || s.keyless.rulesOf(t) == nil {
		return false
	}
	if t.groups != nil && (t.groups.rule.MaxJobs > 0 || len(t.groups.rule.named) > 0) && t.regrouping() {
		return true
	}
	return t.keys.rules.Unique.ID != 0 && t.keys.position != 0
}
