package tube

import "iter"

// A watch joins a client to a tube.
type watch struct {
	client *Client
	tube   *tube
	links  [2][2]*watch // by kind of list, then side
	barred bool         // the client's reserves skip the tube
}

// A watchList is a linked list of watches. A watch can be in one list of each kind.
type watchList struct {
	end [2]*watch // first, last
	len int
}

// The kinds of watchList.
const (
	watchedList = 0 // a client's, in the order of watching
	waiterList  = 1 // a tube's or a shared list's, the longest waiting first
)

func (l *watchList) add(kind int, w *watch) {
	last := l.end[after]
	w.links[kind] = [2]*watch{before: last}
	if last != nil {
		last.links[kind][after] = w
	} else {
		l.end[before] = w
	}
	l.end[after] = w
	l.len++
}

func (l *watchList) remove(kind int, w *watch) {
	links := w.links[kind]
	for side, neighbour := range links {
		if neighbour != nil {
			neighbour.links[kind][1-side] = links[1-side]
		} else {
			l.end[side] = links[1-side]
		}
	}
	w.links[kind] = [2]*watch{}
	l.len--
}

func (c *Client) watches(yield func(*watch) bool) {
	for w := c.watched.end[before]; w != nil && yield(w); {
		w = w.links[watchedList][after]
	}
}

// unbarredWatches yields the watches whose tubes the client may reserve from now.
func (c *Client) unbarredWatches(yield func(*watch) bool) {
	if c.suspended {
		return
	}
	for w := range c.watches {
		if !w.barred && !yield(w) {
			return
		}
	}
}

func (c *Client) watchOf(t *tube) *watch {
	if c.byTube != nil {
		return c.byTube[t]
	}
	for w := range c.watches {
		if w.tube == t {
			return w
		}
	}
	return nil
}

// Watched yields the tubes that the client reserves from, in the order of watching.
func (c *Client) Watched() iter.Seq[string] {
	return func(yield func(string) bool) {
		for w := range c.watches {
			if !yield(w.tube.name) {
				return
			}
		}
	}
}

// WatchCount returns the length of the client's watch list.
func (c *Client) WatchCount() int { return c.watched.len }

// Barred reports whether Bar has barred all of the tubes that the client watches.
func (c *Client) Barred() bool {
	for w := range c.watches {
		if !w.barred {
			return false
		}
	}
	return true
}

// Bar makes the client's reserves skip the tubes of its watch list and its round for which
// barred returns true, and no others. It does not affect tubes that are watched later.
func (s *Scheduler) Bar(c *Client, barred func(tube string) bool) {
	var changed []*watch
	for w := range c.watches {
		if w.barred != barred(w.tube.name) {
			changed = append(changed, w)
		}
	}
	for _, st := range c.round.stops {
		if st.barred != barred(st.name) {
			changed = append(changed, &st.watch)
		}
	}
	if len(changed) == 0 {
		return
	}
	s.changeSources(c, func() {
		for _, w := range changed {
			w.barred = !w.barred
		}
	})
}

// SetSuspended stops or resumes giving jobs to a client. While it is suspended, its
// reserves wait as if its tubes were empty, and ReserveJob finds nothing. It keeps
// the jobs that it holds.
func (s *Scheduler) SetSuspended(c *Client, suspended bool) {
	if c.suspended != suspended {
		s.changeSources(c, func() { c.suspended = suspended })
	}
}

// changeSources makes a change to the tubes that a client may reserve from. A reserve
// that is waiting starts again, and keeps its timeout.
func (s *Scheduler) changeSources(c *Client, change func()) {
	waiting := c.waiting
	if waiting {
		s.watchers.stopWaiting(c)
	}
	s.watchers.unshareList(c)
	s.watchers.endClaim(c)
	change()
	s.lifecycle.serve()
	if waiting {
		if outcome, job := s.Reserve(c, c.timeoutAt); outcome != Waiting {
			s.wake(c, outcome, job)
		}
	}
}

// Watch adds a tube to the client's watch list, and returns the list's length.
func (s *Scheduler) Watch(c *Client, name string) int {
	if t := s.tubes.sourceFor(c, s.tubes.tubeNamed(name)); c.watchOf(t) == nil {
		s.watchers.addWatch(c, t)
	}
	return c.watched.len
}

func (ws *watchers) addWatch(c *Client, t *tube) *watch {
	ws.unshareList(c)
	w := &watch{client: c, tube: t}
	c.watched.add(watchedList, w)
	if !c.round.has(t) {
		t.stats.Watching++
	}
	ws.watches++
	if c.byTube != nil {
		c.byTube[t] = w
	} else if c.watched.len >= ws.sharing.minTubes {
		c.byTube = map[*tube]*watch{}
		for w := range c.watches {
			c.byTube[w.tube] = w
		}
	}
	return w
}

// Ignore takes a tube off the client's watch list, and returns the list's
// length. It refuses to empty the list.
func (s *Scheduler) Ignore(c *Client, name string) (watching int, ok bool) {
	if w := c.watchOf(s.tubes.sourceFor(c, s.tubes.byName[name])); w != nil {
		if c.watched.len == 1 {
			return 1, false
		}
		s.watchers.dropWatch(w)
	}
	return c.watched.len, true
}

func (ws *watchers) dropWatch(w *watch) {
	c := w.client
	ws.unshareList(c)
	c.watched.remove(watchedList, w)
	if delete(c.byTube, w.tube); c.watched.len < ws.sharing.minTubes/2 {
		c.byTube = nil // a map never shrinks
	}
	if !c.round.has(w.tube) {
		ws.tubes.copyForSnapshot(w.tube)
		w.tube.stats.Watching--
	}
	ws.watches--
	ws.tubes.maybeDrop(w.tube)
}
