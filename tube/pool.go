package tube

import (
	"slices"
	"strings"
)

// A Pool gives the clients that watch one tube the jobs of other tubes too, its members.
// Like a Policy, it is also a format.
type Pool struct {
	Name string
	// Tubes are the entries: names, or patterns for Matches. The members of one entry take turns.
	Tubes []string
	// Weights has each entry's share of the reservations. Without them, an entry is served
	// only when those before it have no job to give.
	Weights []int `json:",omitempty"`
}

// MaxWeight is the greatest weight of a pool's entry.
const MaxWeight = 10_000

// fullCost is what a reservation costs an entry of weight 1. All weights up to 16 divide it.
const fullCost = 720_720 * MaxWeight

// A pool is a Pool in force. One that a reload has changed is replaced as a whole.
type pool struct {
	Pool
	spared []string // the names that its patterns match and do not take in, sorted

	tube     *tube         // the one of its name, which is a member like the others
	members  []*membership // in no particular order
	views    []*poolView
	shares   []share // by entry
	lastTurn uint64

	jobs          Counts // of all members
	servable      int
	puts, deletes uint64
}

// A share decides when an entry of a pool with weights is next served. Snapshots store it.
type share struct {
	// Debt rises with each of the entry's reservations, and falls as others are served. It
	// stops at zero, so an idle entry saves nothing up.
	Debt int64
	Turn uint64 // of its last reservation
}

func (a share) before(b share) bool { return a.Debt < b.Debt || a.Debt == b.Debt && a.Turn < b.Turn }

// A membership joins a tube to a pool.
type membership struct {
	pool       *pool
	tube       *tube
	name       string // the tube's, so that a new view need not touch every tube
	index      int    // in the pool's members
	entry      int
	turn       uint64       // unique in the pool; the lowest of an entry is served first
	servable   int          // its share of the pool's
	candidates []*candidate // one for each view that has the tube
}

// newPool is given the names that a pattern must not take in.
func newPool(definition Pool, reserved []string) *pool {
	p := &pool{Pool: definition, shares: make([]share, len(definition.Tubes))}
	p.spared = slices.DeleteFunc(slices.Clone(reserved), func(name string) bool { return p.entryOf(name) < 0 })
	return p
}

func (p *pool) equal(other *pool) bool {
	return slices.Equal(p.Tubes, other.Tubes) && slices.Equal(p.Weights, other.Weights) && slices.Equal(p.spared, other.spared)
}

// entryOf returns the index of the entry that takes a tube in, or -1. A name beats a
// pattern, and an earlier pattern a later one. The pool's own tube is in the last entry
// unless one fits it.
func (p *pool) entryOf(name string) int {
	if i := slices.Index(p.Tubes, name); i >= 0 {
		return i
	}
	i := slices.IndexFunc(p.Tubes, func(pattern string) bool { return Matches(pattern, name) && !sparesFailures(pattern, name) })
	if name == p.Name && i < 0 {
		return len(p.Tubes) - 1
	}
	if _, spared := slices.BinarySearch(p.spared, name); spared && name != p.Name {
		return -1
	}
	return i
}

// sparesFailures reports whether a tube keeps failures, and a pattern does not ask for such.
func sparesFailures(pattern, name string) bool {
	return KeepsFailures(name) && !strings.Contains(pattern, failed)
}

// Shadows reports whether one entry of a pool leaves no tube to a later pattern.
func Shadows(entry, pattern string) bool {
	return Matches(entry, pattern) && (strings.Contains(entry, failed) || !strings.Contains(pattern, failed))
}

// add makes a tube a member. maybeServe must follow if it has jobs.
func (p *pool) add(t *tube, entry int, turn uint64) *membership {
	m := &membership{pool: p, tube: t, name: t.name, index: len(p.members), entry: entry, turn: turn}
	p.members, t.memberships = append(p.members, m), append(t.memberships, m)
	for _, v := range p.views {
		v.maybeAdd(m)
	}
	for state, n := range t.stats.Jobs.ByState {
		p.jobs.ByState[state] += n
	}
	p.jobs.Urgent += t.stats.Jobs.Urgent
	p.puts, p.deletes = p.puts+t.stats.Puts, p.deletes+t.stats.Deletes
	t.tellPoolsServable()
	return m
}

func (p *pool) nextTurn() uint64 {
	p.lastTurn++
	return p.lastTurn
}

// charge notes that an entry has been served.
func (p *pool) charge(entry int, turn uint64) {
	if len(p.Weights) == 0 {
		return
	}
	paid := p.shares[entry].Debt
	for i := range p.shares {
		p.shares[i].Debt = max(0, p.shares[i].Debt-paid)
	}
	p.shares[entry] = share{fullCost / int64(p.Weights[entry]), turn}
}

// takePoolTurns ends a reservation of one of the tube's jobs. It sends the tube to the back
// in each pool through which the client watches it.
func (t *tube) takePoolTurns(c *Client, now Time) {
	for _, m := range t.memberships {
		if slices.ContainsFunc(m.candidates, func(one *candidate) bool { return c.watchOf(one.view.tube) != nil }) {
			m.withdraw()
			m.turn = m.pool.nextTurn()
			m.pool.charge(m.entry, m.turn)
		}
		if t.next(now) == 0 {
			m.withdraw()
		} else {
			m.offer()
		}
	}
}

// leavePools is for a tube that is removed, and so has no jobs.
func (t *tube) leavePools() {
	for _, m := range t.memberships {
		p, last := m.pool, len(m.pool.members)-1
		p.members[last].index, p.members[m.index] = m.index, p.members[last]
		p.members = slices.Delete(p.members, last, last+1)
	}
	t.memberships = nil
}

// countInPools follows a change to the tube's counts of jobs.
func (t *tube) countInPools(j *job, delta int) {
	for _, m := range t.memberships {
		if m.pool.jobs.count(j, delta); t.stats.Jobs.ByState[Ready] == 0 {
			m.withdraw()
		}
	}
}

func (t *tube) countPut() {
	t.stats.Puts++
	for _, m := range t.memberships {
		m.pool.puts++
	}
}

func (t *tube) countDelete() {
	t.stats.Deletes++
	for _, m := range t.memberships {
		m.pool.deletes++
	}
}

// addPoolClients counts those that may reserve from the tube through a pool.
func (t *tube) addPoolClients(stats *TubeStats) {
	for _, m := range t.memberships {
		for _, one := range m.candidates {
			stats.Watching += one.view.tube.stats.Watching
			stats.Waiting += one.view.tube.waiting()
			if m.pool.tube != t {
				stats.ThroughPools += one.view.tube.stats.Watching
			}
		}
	}
}

// Pool returns the pool of a name, or nil.
func (s *Scheduler) Pool(name string) *Pool {
	if p := s.tubes.pools.byName[name]; p != nil {
		return &p.Pool
	}
	return nil
}

// PoolsOf names the pools that a tube is in, other than itself.
func (s *Scheduler) PoolsOf(name string) (pools []string) {
	if t := s.tubes.byName[name]; t != nil {
		for _, m := range t.memberships {
			if m.pool.tube != t {
				pools = append(pools, m.pool.Name)
			}
		}
	}
	return pools
}

// AddMembers makes the Jobs, Puts and Deletes of a pool's own tube those of all its members.
// It does nothing for another tube.
func (s *Scheduler) AddMembers(name string, stats *TubeStats) {
	if p := s.tubes.pools.byName[name]; p != nil {
		stats.Jobs, stats.Puts, stats.Deletes = p.jobs, p.puts, p.deletes
	}
}
