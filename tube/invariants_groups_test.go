package tube

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"beanpole/heap"
)

// SetPoliciesWithin is SetPolicies with a budget, so that a few jobs take many steps.
func (s *Scheduler) SetPoliciesWithin(policies []Policy, budget int) { s.setPolicies(policies, budget) }

// ChangesRules reports whether a review or a rescan is under way.
func (s *Scheduler) ChangesRules() bool {
	return s.tubes.unreviewed != nil || slices.ContainsFunc(slices.Collect(maps.Values(s.tubes.byName)), func(t *tube) bool { return t.rescan != nil })
}

func (s *Scheduler) jobsOf(t *tube) (refs []ref) {
	for state := range t.queues {
		for q, r := &t.queues[state], t.queues[state].first(); r != 0; r = q.next(&s.jobs, r) {
			refs = append(refs, r)
		}
	}
	return refs
}

// holds reports whether a heap is in order, and has just the given number of items.
func holds[T heap.Item[T]](h *heap.Heap[T], n int) bool {
	items := slices.Collect(heap.Sorted(h))
	for i := 1; i < len(items); i++ {
		if items[i].Before(items[i-1]) {
			return false
		}
	}
	return len(items) == n
}

func (s *Scheduler) checkGroups(t *tube) error {
	rule, expiry := t.rules()
	if want := t.policy().groupRule(&s.legacy); s.tubes.unreviewed == nil &&
		((rule.enabled() || want.enabled()) && !rule.equal(&want) || expiry != s.tubes.expiryRule(t)) {
		return errors.New("its rules are not its policy's")
	}
	members, linked := map[*keyedGroup][]ref{}, 0
	for _, r := range s.jobsOf(t) {
		g, j, name := s.jobs.groupOf(r), s.jobs.at(r), ""
		if g != nil {
			members[g], name, linked = append(members[g], r), g.name, linked+1
		}
		if g != nil && (t.groups.byName[name] != g || !t.groups.enabled() && !t.rescan.readsKeys()) {
			return fmt.Errorf("job %d is in the wrong group, %q", j.id, name)
		}
	}
	if (t.whole.position == 0) != t.groups.enabled() {
		return errors.New("it takes turns both as a whole and by groups, or not at all")
	}
	if t.groups == nil {
		return nil
	}
	if linked != t.groups.linked {
		return fmt.Errorf("%d jobs in groups are counted as %d", linked, t.groups.linked)
	}
	recent, inTurns := map[string]int{}, min(1, t.whole.position)
	for _, reserve := range slices.Concat(t.groups.recentReserves...) {
		if recent[reserve.Group]++; t.groups.byName[reserve.Group] == nil {
			return fmt.Errorf("the group %q has gone before its rate's window", reserve.Group)
		}
	}
	for name, g := range t.groups.byName {
		if g.recent != recent[name] || g.recent+len(g.metered())+g.size == 0 {
			return fmt.Errorf("the group %q counts %d of %d reservations, and has %d jobs", name, g.recent, recent[name], g.size)
		}
		if g.paused != s.IsGroupPaused(t.name, name) {
			return fmt.Errorf("the group %q has missed a change to its pause", name)
		}
		if err := s.checkGroup(t, g, members[g]); err != nil {
			return fmt.Errorf("group %q: %w", name, err)
		}
		inTurns += min(1, g.readyJobs.len)
	}
	if !holds(&t.turns, inTurns) || !holds(&t.groups.byBacklog, len(members)) {
		return errors.New("a heap of its groups is wrong")
	}
	return nil
}

func (s *Scheduler) checkGroup(t *tube, g *keyedGroup, members []ref) error {
	var counts [states]int
	for _, r := range members {
		counts[s.jobs.at(r).state]++
	}
	if counts != g.counts || g.size != len(members) || g.size > 0 && g.backlog != counts[Ready]+counts[Delayed] {
		return fmt.Errorf("it counts %v, %d in all and %d as backlog, of %v", g.counts, g.size, g.backlog, counts)
	}
	for _, state := range []State{Ready, Delayed} {
		q := g.queueOf(state)
		refs, err := q.check(&s.jobs)
		if err != nil || len(refs) != counts[state] {
			return errors.Join(fmt.Errorf("its queue has %d %v jobs", len(refs), state), err)
		}
		for _, r := range refs {
			j, want := s.jobs.at(r), s.jobs.at(r).key()
			if state == Delayed || t.groups.rule.Ordered {
				want = key{order: j.id}
			}
			if j.state != state || s.jobs.groupOf(r) != g || !t.rescan.regroups() && q.in(&s.jobs).key(r) != want {
				return fmt.Errorf("job %d is out of place", j.id)
			}
		}
	}
	if (g.position != 0) != (counts[Ready] > 0) || (g.rankPosition != 0) != (g.size > 0) {
		return errors.New("it is in the wrong heaps")
	}
	if r := g.readyJobs.first(); r != 0 && !t.rescan.regroups() &&
		(g.priority != s.jobs.at(r).priority || g.closed != (t.groups.rule.gate(&s.jobs, g) != Open)) {
		return errors.New("its key is outdated")
	}
	return nil
}

func (s *Scheduler) checkExpiry(t *tube) error {
	var queued []ref
	if t.expiry != nil {
		var err error
		if queued, err = t.expiry.jobs.check(&s.jobs); err != nil {
			return fmt.Errorf("expiry queue: %w", err)
		}
	}
	f, expiring := forest{&s.jobs, byExpiry}, 0
	for _, r := range s.jobsOf(t) {
		j := s.jobs.at(r)
		since, expires := j.at-s.store.describe(r).Waited, s.store.mayExpire(t, j.id) && j.state.expires()
		if f.has(r) {
			expiring++
		}
		if f.has(r) && f.key(r) != (key{int64(since), j.id}) || t.rescan == nil && f.has(r) != expires {
			return fmt.Errorf("job %d would not expire on time", j.id)
		}
		// Only a move for which the disk has no room is put off.
		if expires && max(since+t.expiry.rule.After, t.expiry.notBefore) <= s.now && t.next(s.now) != 0 {
			return fmt.Errorf("it gives out jobs while job %d is overdue", j.id)
		}
	}
	if expiring != len(queued) {
		return fmt.Errorf("%d of its jobs can expire, but %d are queued", expiring, len(queued))
	}
	return nil
}

// checkSides finds what is left behind beside the table's rows, and adds up what is charged.
func (s *Scheduler) checkSides() error {
	for r := range min(s.jobs.last+64, ref(len(s.jobs.chunks)*chunkLen)) {
		used, g := r > 0 && r <= s.jobs.last, s.jobs.groupOf(r)
		inGroupQueue, inExpiryQueue := forest{&s.jobs, byGroup}.has(r), forest{&s.jobs, byExpiry}.has(r)
		if !used && (g != nil || inExpiryQueue || s.jobs.waited(r) != 0) || inGroupQueue != (g != nil && s.jobs.at(r).state.waiting()) {
			return fmt.Errorf("place %d has something left beside it", r)
		}
	}
	var bytes int64
	for _, c := range s.jobs.chunks {
		bytes += chunkLen * c.sideBytesPerJob()
	}
	if bytes != s.jobs.sideBytes {
		return fmt.Errorf("%d bytes beside the rows are counted as %d", bytes, s.jobs.sideBytes)
	}
	bytes = 0
	for _, t := range s.tubes.byName {
		if t.groups == nil {
			continue
		}
		bytes += int64(t.groups.capacity)*groupSlotBytes + int64(len(slices.Concat(t.groups.recentReserves...)))*groupReserveBytes
		for name, g := range t.groups.byName {
			bytes += groupBytes + int64(len(name)+len(g.metered())*groupReserveBytes)
		}
	}
	if bytes != s.groups.bytes {
		return fmt.Errorf("groups of %d bytes are charged %d", bytes, s.groups.bytes)
	}
	return nil
}
