package tube

import (
	"slices"

	"beanpole/heap"
)

// A Scope is the tubes whose jobs a client may get through a pool. The zero value has all.
type Scope struct {
	Limited  bool
	Patterns []string // for Matches
}

// covers takes a name or a pattern. Only a star matches a star, so a pattern that fits
// another's text fits all its names.
func (sc *Scope) covers(pattern string) bool {
	return !sc.Limited || slices.ContainsFunc(sc.Patterns, func(own string) bool { return Matches(own, pattern) })
}

// CoversPool reports whether the scope has every tube that could be among a pool's entries.
func (sc *Scope) CoversPool(p *Pool) bool {
	return !slices.ContainsFunc(p.Tubes, func(entry string) bool { return !sc.covers(entry) })
}

// A poolView is a pool as the clients of one scope see it. It follows from the pool, so
// snapshots leave it out, and two copies of a scheduler may differ in their unwatched views.
type poolView struct {
	pool  *pool
	scope Scope
	// tube is what those clients watch in place of the pool's own. It has the pool's name and
	// no jobs, and is in no tubeSet. Its next job is the view's.
	tube *tube
	// entries hold every member that has a job to give, and perhaps some that are held back.
	entries []heap.Heap[*candidate]
}

// A candidate is a member in a view.
type candidate struct {
	member   *membership
	view     *poolView
	position int
}

func (c *candidate) Before(other *candidate) bool { return c.member.turn < other.member.turn }
func (c *candidate) Position() *int               { return &c.position }

// keptViews is how many views a pool may have before it drops those that nobody watches.
// They are kept so that a worker that reconnects finds its view.
const keptViews = 64

// viewFor finds or creates the view of a scope. A new one visits each member.
func (p *pool) viewFor(scope Scope) *poolView {
	if scope.CoversPool(&p.Pool) {
		scope = Scope{}
	}
	for _, v := range p.views {
		if v.scope.Limited == scope.Limited && slices.Equal(v.scope.Patterns, scope.Patterns) {
			return v
		}
	}
	if len(p.views) >= keptViews {
		p.dropUnwatchedViews()
	}
	v := &poolView{pool: p, scope: scope, entries: make([]heap.Heap[*candidate], len(p.Tubes))}
	v.tube = &tube{name: p.Name, serial: p.tube.serial, view: v, policies: new(policySet), matched: &noPolicy, permanent: true}
	p.views = append(p.views, v)
	for _, m := range p.members {
		if v.maybeAdd(m) {
			m.offer()
		}
	}
	return v
}

func (p *pool) dropUnwatchedViews() {
	unwatched := func(v *poolView) bool { return v.scope.Limited && v.tube.stats.Watching == 0 }
	p.views = slices.DeleteFunc(p.views, unwatched)
	for _, m := range p.members {
		m.candidates = slices.DeleteFunc(m.candidates, func(c *candidate) bool { return unwatched(c.view) })
	}
}

// maybeAdd always takes the pool's own tube, from which Bar keeps a client.
func (v *poolView) maybeAdd(m *membership) (added bool) {
	if added = m.name == v.pool.Name || v.scope.covers(m.name); added {
		m.candidates = append(m.candidates, &candidate{member: m, view: v})
	}
	return added
}

// next returns the job that a reserve may take from the view, if any. It allows for nil.
func (v *poolView) next(now Time) (best ref) {
	if v == nil || v.pool.tube.gate(now) == Paused {
		return 0
	}
	shares, chosen := v.pool.shares, 0 // without weights they are all equal
	for i := range v.entries {
		if best != 0 && !shares[i].before(shares[chosen]) {
			continue
		}
		if r := v.nextOfEntry(i, now); r != 0 {
			best, chosen = r, i
		}
	}
	return best
}

func (v *poolView) nextOfEntry(entry int, now Time) ref {
	candidates := &v.entries[entry]
	for c, ok := candidates.Min(); ok; c, ok = candidates.Min() {
		if r := c.member.tube.next(now); r != 0 {
			return r
		}
		candidates.Remove(c)
	}
	return 0
}

func (m *membership) offer() {
	for _, c := range m.candidates {
		if c.position == 0 && m.tube.queues[Ready].len > 0 {
			c.view.entries[m.entry].Set(c)
		}
	}
}

func (m *membership) withdraw() {
	for _, c := range m.candidates {
		c.view.entries[m.entry].Remove(c)
	}
}

// maybeServePools is the part of maybeServe that concerns a tube's pools.
func (ws *watchers) maybeServePools(t *tube) {
	for _, m := range t.memberships {
		m.offer()
		for _, c := range m.candidates {
			ws.maybeServe(c.view.tube)
		}
	}
}

// sourceFor returns what a client watches when it asks for a tube, which may be nil.
func (ts *tubeSet) sourceFor(c *Client, t *tube) *tube {
	if t != nil {
		if p := ts.pools.byName[t.name]; p != nil {
			return p.viewFor(c.scope).tube
		}
	}
	return t
}

// SetScope limits what a client gets through pools. The scheduler keeps the patterns.
func (s *Scheduler) SetScope(c *Client, scope Scope) {
	c.scope = scope
	if s.watchers.hasOutdatedSource(c) {
		s.changeSources(c, func() { s.watchers.renewSources(c) })
	}
}

func (ws *watchers) isOutdated(c *Client, t *tube) bool {
	return t != nil && t != ws.tubes.sourceFor(c, ws.tubes.byName[t.name])
}

func (ws *watchers) hasOutdatedSource(c *Client) bool {
	for w := range c.watches {
		if ws.isOutdated(c, w.tube) {
			return true
		}
	}
	return slices.ContainsFunc(c.round.stops, func(st *stop) bool { return ws.isOutdated(c, st.tube) })
}

// renewSources points a client's watches and its round at the views that the pools and its
// scope now give it. The client must be neither waiting nor sharing its list.
func (ws *watchers) renewSources(c *Client) {
	for _, st := range c.round.stops {
		if ws.isOutdated(c, st.tube) {
			ws.leaveTube(st)
		}
	}
	defer ws.setKnown(c, c.round.known)
	for w := range c.watches {
		source := ws.tubes.sourceFor(c, ws.tubes.byName[w.tube.name])
		if c.byTube != nil {
			delete(c.byTube, w.tube)
			c.byTube[source] = w
		}
		ws.tubes.copyForSnapshot(w.tube)
		ws.tubes.copyForSnapshot(source)
		w.tube.stats.Watching--
		source.stats.Watching++
		w.tube = source
	}
}
