package tube

import (
	"cmp"
	"slices"
)

// A poolSet is the pools in force. A tube joins them when it is created, or when the review
// that follows a change comes to it; see rescan.go.
type poolSet struct {
	all    []*pool
	byName map[string]*pool
}

// newPoolSet keeps those of the old pools that have not changed.
//
// No pattern takes in another pool, nor a tube that a policy sends jobs to: those were set
// aside, and must not run again by accident.
func newPoolSet(definitions []Pool, policies []Policy, old poolSet) poolSet {
	if len(definitions) == 0 {
		return poolSet{}
	}
	var reserved []string
	for i := range policies {
		reserved = append(reserved, policies[i].DeadLetter, policies[i].ExpireTo)
	}
	for _, definition := range definitions {
		reserved = append(reserved, definition.Name)
	}
	slices.Sort(reserved)
	reserved = slices.Compact(reserved)

	set := poolSet{byName: map[string]*pool{}}
	for _, definition := range definitions {
		p := newPool(definition, reserved)
		if was := old.byName[p.Name]; was != nil && was.equal(p) {
			p = was
		}
		set.all, set.byName[p.Name] = append(set.all, p), p
	}
	return set
}

func (set *poolSet) has(p *pool) bool { return set.byName[p.Name] == p }

// overhead estimates the bytes of the memberships, as if each were in two views.
func (set *poolSet) overhead() (bytes int64) {
	const perMember = 200
	for _, p := range set.all {
		bytes += int64(len(p.members)) * perMember
	}
	return bytes
}

// review has a tube leave the pools that have been replaced, and join those that take it in.
// It goes to the back, or a stream of short-lived tubes could starve the others.
func (set *poolSet) review(t *tube) {
	t.memberships = slices.DeleteFunc(t.memberships, func(m *membership) bool {
		if !set.has(m.pool) {
			m.withdraw()
		}
		return !set.has(m.pool)
	})
	for _, p := range set.all {
		joined := slices.ContainsFunc(t.memberships, func(m *membership) bool { return m.pool == p })
		if entry := p.entryOf(t.name); entry >= 0 && !joined {
			p.add(t, entry, p.nextTurn())
		}
	}
}

// open gives a new pool its tube, and the view that most clients have. Members are added
// to that as they come, so that no watch has to visit them.
func (ts *tubeSet) open(p *pool) {
	p.tube = ts.tubeNamed(p.Name)
	p.viewFor(Scope{})
}

// setPools follows a change of the policies, and reports whether the tubes need a review.
// The tubes that a pool names join at once, so that its order holds for them meanwhile.
func (s *Scheduler) setPools(definitions []Pool) (changed bool) {
	ts, old := s.tubes, s.tubes.pools
	ts.pools = newPoolSet(definitions, ts.policies.all, old)
	added := slices.DeleteFunc(slices.Clone(ts.pools.all), old.has)
	removed := slices.DeleteFunc(slices.Clone(old.all), ts.pools.has)
	if len(added)+len(removed) == 0 {
		return false
	}
	for _, p := range added {
		ts.open(p)
	}
	s.watchers.followPools()
	for _, p := range added {
		for _, name := range append([]string{p.Name}, p.Tubes...) {
			if t := ts.byName[name]; t != nil {
				ts.copyForSnapshot(t)
				ts.pools.review(t)
				s.watchers.maybeServe(t)
			}
		}
	}
	for _, p := range removed {
		s.watchers.maybeServe(p.tube)
		ts.maybeDrop(p.tube)
	}
	return true
}

// followPools renews the watches of the pools that have come, gone or changed. It serves
// nobody, since a client whose watch is still outdated could get a job beyond its scope.
func (ws *watchers) followPools() {
	var outdated []*Client
	for _, c := range ws.clients {
		if ws.hasOutdatedSource(c) {
			outdated = append(outdated, c)
		}
	}
	slices.SortFunc(outdated, func(a, b *Client) int {
		return cmp.Or(cmp.Compare(a.waitOrder, b.waitOrder), cmp.Compare(a.id, b.id))
	})
	for _, c := range outdated {
		waiting := c.waiting
		if waiting {
			ws.stopWaiting(c)
		}
		ws.unshareList(c)
		if ws.renewSources(c); waiting {
			ws.startWaiting(c, c.timeoutAt)
		}
	}
}

// A poolImage is what a snapshot stores of a pool.
type poolImage struct {
	Pool          Pool
	Shares        []share
	LastTurn      uint64
	Puts, Deletes uint64
}

// A membershipImage is what it stores of a tube's part in one.
type membershipImage struct {
	Pool string
	Turn uint64
}

func (set *poolSet) images() (all []poolImage) {
	for _, p := range set.all {
		all = append(all, poolImage{p.Pool, slices.Clone(p.shares), p.lastTurn, p.puts, p.deletes})
	}
	return all
}

func (set *poolSet) membershipImages(t *tube) (all []membershipImage) {
	for _, m := range t.memberships {
		if set.has(m.pool) {
			all = append(all, membershipImage{m.pool.Name, m.turn})
		}
	}
	return all
}

// restorePools comes after the tubes, which so join no pool by themselves: the review may
// not have come to them.
func (ts *tubeSet) restorePools() {
	ts.pools = newPoolSet(ts.policies.pools, ts.policies.all, poolSet{})
	for _, p := range ts.pools.all {
		ts.open(p)
	}
}

// restoreMembers comes after the tubes' jobs and counters.
func (ts *tubeSet) restoreMembers(m *image) (ok bool) {
	for i := range m.Tubes {
		for _, one := range m.Tubes[i].Pools {
			t, p := ts.byName[m.Tubes[i].Name], ts.pools.byName[one.Pool]
			if p == nil || p.entryOf(t.name) < 0 {
				return false
			}
			p.add(t, p.entryOf(t.name), one.Turn).offer()
		}
	}
	for i, p := range ts.pools.all {
		one := &m.Pools[i]
		copy(p.shares, one.Shares)
		p.lastTurn, p.puts, p.deletes = one.LastTurn, one.Puts, one.Deletes
	}
	return true
}
