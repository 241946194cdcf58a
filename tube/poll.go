package tube

import "slices"

// This file is for a host that answers some of a client's commands without running them on
// the scheduler, and brings the scheduler up to date later.

// ReadAt calls read with the clock set forward, and then sets it back. It fires no timer, and
// read must change nothing.
func (s *Scheduler) ReadAt(now Time, read func()) {
	was := s.now
	s.now = max(was, now)
	read()
	s.now = was
}

// PollChangesNothing reports whether a Visit that cannot wait would time out at the given time,
// and leave the client a worker of the same tubes. If watched is not nil, it stands in for
// the watch list. The client has made the earlier visits since the scheduler last saw it.
func (s *Scheduler) PollChangesNothing(c *Client, watched, earlier []string, now Time) bool {
	r := &c.round
	if !c.worker || c.suspended || r.claim != nil || c.deadlineSoonAt() <= now {
		return false
	}
	if watched == nil && c.watched.len > 1 {
		return len(r.stops) == 0 && !c.Barred() && s.watchers.bestFor(c) == 0
	}
	w := c.watched.end[before]
	if len(watched) > 1 || watched != nil && !r.known {
		return false
	}
	name := w.tube.name
	if watched != nil {
		name = watched[0]
	}
	here := r.stopNamed(name)
	if here == nil || !r.known && len(r.stops) > 1 {
		return false
	}
	if r.known {
		w = &here.watch
	}
	hasLeft := func(st *stop) bool { return st != here && !slices.Contains(earlier, st.name) }
	return !w.barred && w.tube.next(now) == 0 && (len(earlier)+1 < c.VisitsToLeave() || !slices.ContainsFunc(r.stops, hasLeft))
}

// VisitsToLeave returns after how many visits to others a tube is no longer in the client's round.
func (c *Client) VisitsToLeave() int { return 2 * len(c.round.stops) }

// InRound reports whether a tube is in the client's round, and that is known.
func (c *Client) InRound(name string) bool { return c.round.known && c.round.stopNamed(name) != nil }

// NoteVisit counts a visit for which PollChangesNothing held.
func (s *Scheduler) NoteVisit(c *Client, name string) {
	if st := c.round.stopNamed(name); st != nil {
		c.round.visits++
		st.lastVisit = c.round.visits
	}
}

// SetWatched replaces the watch list of a client that does not wait. There must be at least
// one name, and none twice.
func (s *Scheduler) SetWatched(c *Client, names []string) {
	for _, name := range names {
		s.Watch(c, name)
		w := c.watchOf(s.tubes.sourceFor(c, s.tubes.byName[name]))
		c.watched.remove(watchedList, w)
		c.watched.add(watchedList, w)
	}
	for c.watched.len > len(names) {
		s.watchers.dropWatch(c.watched.end[before])
	}
}

// KeepsAlone reports whether a tube has no jobs, and no other client that uses or watches it.
func (s *Scheduler) KeepsAlone(c *Client, name string) bool {
	t := s.tubes.byName[name]
	if t == nil || name == DefaultTube || t.stats.Jobs.Total() > 0 {
		return false
	}
	own := 0
	if c.used == t {
		own++
	}
	if c.watchOf(t) != nil || c.round.has(t) {
		own++
	}
	return own > 0 && t.stats.Using+t.stats.Watching == own
}

// CountConnections counts clients that came and went without a Connect.
func (s *Scheduler) CountConnections(n uint64) { s.stats.TotalConnections += n }
