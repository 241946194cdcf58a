package tube

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Check returns an error if the scheduler's structures disagree with
// themselves or with each other. It must be called between commands.
func (s *Scheduler) Check() error {
	errs := []error{s.jobs.check(), s.checkReservations(), s.checkKeys(), s.checkSharedLists(), s.checkSides()}
	queued := 0
	for name, t := range s.tubes.byName {
		if err := s.checkTube(t); err != nil {
			errs = append(errs, fmt.Errorf("tube %s: %w", name, err))
		}
		queued += t.stats.Jobs.Total()
	}
	if queued != int(s.jobs.last) || queued != s.stats.Jobs.Total() {
		errs = append(errs, fmt.Errorf("%d jobs are queued, %d stored, %d counted", queued, s.jobs.last, s.stats.Jobs.Total()))
	}
	if s.watchers.unserved.Len() > 0 {
		errs = append(errs, errors.New("a tube was left unserved"))
	}
	return errors.Join(errs...)
}

func (s *Scheduler) checkTube(t *tube) error {
	if s.tubes.byNumber.at(t.number) != t {
		return errors.New("its number leads elsewhere")
	}
	if t.firstWaiter() != nil && t.next(s.now) != 0 {
		return errors.New("it has both a waiter and a job")
	}
	for _, a := range t.sharedWatches {
		if r := t.next(s.now); r != 0 && (a.position == 0 || s.jobs.at(r).key().less(a.key)) {
			return errors.New("a shared list was not offered its job")
		}
	}
	for state := range State(states) {
		q := &t.queues[state]
		refs, err := q.check(&s.jobs)
		if err != nil {
			return fmt.Errorf("%v queue: %w", state, err)
		}
		if q.len != t.stats.Jobs.ByState[state] {
			return fmt.Errorf("%d jobs are %v, but %d counted", q.len, state, t.stats.Jobs.ByState[state])
		}
		for _, r := range refs {
			if j := s.jobs.at(r); j.state != state || j.tube != t.number {
				return fmt.Errorf("job %d does not belong in its %v queue", j.id, state)
			}
		}
	}
	return errors.Join(s.checkGroups(t), s.checkExpiry(t), s.checkAlarm(t))
}

func (s *Scheduler) checkAlarm(t *tube) error {
	alarm, armed, due := t.alarm, t.position != 0, t.expiry.alarm()
	if s.tubes.rearm(t); alarm != t.alarm || armed != (t.position != 0) || due != t.expiry.alarm() {
		return errors.New("its alarm is outdated")
	}
	return nil
}

// KeyMemory returns the part of Memory that is for unique keys. Their first chunks stay.
func (s *Scheduler) KeyMemory() int64 { return s.store.index.memory() }

func (s *Scheduler) checkReservations() error {
	if reserved := s.stats.Jobs.ByState[Reserved]; s.store.reservations.len != reserved {
		return fmt.Errorf("%d reservations for %d reserved jobs", s.store.reservations.len, reserved)
	}
	for r := range s.jobs.last {
		j := s.jobs.at(r + 1)
		if res := s.store.reservations.find(j.id); (res != nil) != (j.state == Reserved) || res != nil && j.at != res.deadline {
			return fmt.Errorf("job %d disagrees with its reservation", j.id)
		}
	}
	return s.checkHolders()
}

func (s *Scheduler) checkHolders() error {
	want := map[uint32]map[*Client]int{}
	for _, c := range s.watchers.clients {
		counted := 0
		for res := range c.reservations.All() {
			if !res.counted {
				continue
			}
			if counted++; want[res.tube] == nil {
				want[res.tube] = map[*Client]int{}
			}
			want[res.tube][c]++
		}
		if held := c.reservations.Len(); counted != held && (counted > 0 || held > maxUncounted) {
			return fmt.Errorf("%d of the %d reservations of client %d are counted", counted, held, c.id)
		}
	}
	for _, t := range s.tubes.byName {
		if !maps.Equal(t.holders, want[t.number]) {
			return fmt.Errorf("tube %s miscounts its holders", t.name)
		}
	}
	return nil
}

func (s *Scheduler) checkSharedLists() error {
	members, sharedWatches := map[*sharedList]int{}, 0
	for _, c := range s.watchers.clients {
		if c.shared == nil {
			continue
		}
		if members[c.shared]++; !c.shared.matches(c) || len(c.shared.sharedWatches) != len(slices.Collect(c.unbarredWatches)) {
			return fmt.Errorf("client %d shares the wrong list", c.id)
		}
	}
	for _, t := range s.tubes.byName {
		for _, a := range t.sharedWatches {
			if sharedWatches++; a.list.members == 0 || a.list.members != members[a.list] || len(t.sharedWatches) > s.watchers.sharing.maxPerTube {
				return fmt.Errorf("tube %s is in a shared list that it should not be in", t.name)
			}
		}
	}
	if sharedWatches != s.watchers.sharedWatches {
		return fmt.Errorf("%d shared watches are counted as %d", sharedWatches, s.watchers.sharedWatches)
	}
	return nil
}

// ShareListsEarly lets a test with few tubes and commands meet shared lists, and their limit.
func (s *Scheduler) ShareListsEarly() {
	s.watchers.sharing = sharing{minTubes: 2, minReserves: 1, maxPerTube: 2}
}

// ShareNoLists has every reserve visit its client's tubes.
func (s *Scheduler) ShareNoLists() { s.watchers.sharing.minTubes = math.MaxInt }

// Sharers returns how many clients share the client's list.
func (c *Client) Sharers() int {
	if c.shared == nil {
		return 0
	}
	return c.shared.members
}

// checkKeys finds what a job has left behind outside the table.
func (s *Scheduler) checkKeys() error {
	for id := range s.store.origins {
		if s.jobs.find(id) == 0 {
			return fmt.Errorf("job %d has gone, but not its origin", id)
		}
	}
	x, trees := &s.store.index, ref(0)
	for r := range ref(min(s.jobs.keyChunks, 1) * len(s.jobs.chunks) * chunkLen) {
		e, j := x.find(r), s.jobs.at(r)
		switch {
		case e == nil || *e == keyEntry{}:
		case r == 0 || r > s.jobs.last:
			return fmt.Errorf("the empty place %d has a key", r)
		case !x.belongs(r):
			if e.twins != [2]ref{} || e.chain != 0 {
				return fmt.Errorf("job %d has left the index, but not its links", j.id)
			}
		case !x.reaches(r):
			return fmt.Errorf("the key of job %d is not found", j.id)
		case slices.ContainsFunc(e.twins[:], func(twin ref) bool {
			return twin != 0 && (!x.belongs(twin) || x.find(twin).key != e.key || !x.precedes(r, twin))
		}):
			return fmt.Errorf("the key of job %d is wrongly linked", j.id)
		case *x.link(e.key) == r:
			trees++
		}
	}
	if trees != x.keys {
		return fmt.Errorf("%d keys are counted as %d", trees, x.keys)
	}
	return nil
}

func (x *keyIndex) reaches(r ref) bool {
	at := *x.link(x.find(r).key)
	for depth := 0; at != 0 && at != r; depth++ {
		at = *x.towards(r, at, depth)
	}
	return at == r
}

// check returns the queue's jobs in order, if it is a sound AVL tree or chain.
func (q *queue) check(t *table) (refs []ref, err error) {
	f := q.in(t)
	var walk func(r, parent ref) int
	walk = func(r, parent ref) int {
		if r == 0 || err != nil {
			return 0
		}
		j, n := t.at(r), f.node(r)
		if r > t.last || n.parent != parent {
			err = fmt.Errorf("job %d is wrongly linked", j.id)
			return 0
		}
		left := walk(n.child[before], r)
		// Only a group whose order is being changed may have equal keys.
		if i := len(refs) - 1; i >= 0 && (f.key(r).less(f.key(refs[i])) || q.index != byGroup && f.key(r) == f.key(refs[i])) {
			err = fmt.Errorf("job %d is out of order", j.id)
		}
		refs = append(refs, r)
		right := walk(n.child[after], r)
		sound := int(n.balance) == right-left && max(left-right, right-left) <= 1
		if !q.balanced {
			sound = n.balance == 0 && left == 0 && right < maxChain
		}
		if err == nil && !sound {
			err = fmt.Errorf("job %d leans by %d over subtrees of %d and %d", j.id, n.balance, left, right)
		}
		return 1 + max(left, right)
	}
	if walk(q.root, 0); err != nil {
		return nil, err
	}
	var ends [2]ref
	if len(refs) > 0 {
		ends = [2]ref{refs[0], refs[len(refs)-1]}
	}
	if q.len != len(refs) || q.end != ends {
		return nil, fmt.Errorf("length %d and ends %v, want %d and %v", q.len, q.end, len(refs), ends)
	}
	return refs, nil
}

func (t *table) check() error {
	if blank := t.at(0); blank.id != 0 || blank.balance != 0 || blank.at != 0 {
		return errors.New("place zero is not blank")
	}
	for r := ref(1); r <= t.last; r++ {
		if j := t.at(r); t.find(j.id) != r || j.chain > t.last || *t.bucketOf(j.id) > t.last {
			return fmt.Errorf("job %d is not found in its place, or its bucket has an empty place", j.id)
		}
	}
	if needed := int(t.last/chunkLen) + 1; len(t.chunks) > needed+1 {
		return fmt.Errorf("%d chunks where %d would do", len(t.chunks), needed)
	}
	return nil
}
