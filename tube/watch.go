package tube

import "iter"

// A watch joins a client to a tube.
type watch struct {
	client *Client
	tube   *tube
	links  [2][2]*watch // by kind of line, then side
	barred bool         // reserves pass the tube over
}

// A line is a list of watches. Each watch can be in one line of each kind.
type line struct {
	end [2]*watch // first, last
	len int
}

// The kinds of line.
const (
	ofWatches = 0 // a client's, in the order of watching
	ofWaiters = 1 // a tube's or a crew's, the longest waiting first
)

func (l *line) add(kind int, w *watch) {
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

func (l *line) remove(kind int, w *watch) {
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
		w = w.links[ofWatches][after]
	}
}

// sources yields the watches that reserves do not pass over.
func (c *Client) sources(yield func(*watch) bool) {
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

// Barred reports whether the client may reserve from none of the tubes that it watches.
func (c *Client) Barred() bool {
	for range c.sources {
		return false
	}
	return true
}

// Bar decides which of the tubes that the client watches now its reserves pass over.
func (s *Scheduler) Bar(c *Client, barred func(tube string) bool) {
	var changed []*watch
	for w := range c.watches {
		if w.barred != barred(w.tube.name) {
			changed = append(changed, w)
		}
	}
	if len(changed) == 0 {
		return
	}
	waiting := c.waiting
	if waiting {
		s.stopWaiting(c)
	}
	s.leaveCrew(c)
	for _, w := range changed {
		w.barred = !w.barred
	}
	if waiting {
		if outcome, job := s.Reserve(c, c.giveUpAt); outcome != Waiting {
			s.wake(c, outcome, job)
		}
	}
}

// Watch adds a tube to the client's watch list, and returns the list's length.
func (s *Scheduler) Watch(c *Client, name string) int {
	if t := s.tubeNamed(name); c.watchOf(t) == nil {
		s.addWatch(c, t)
	}
	return c.watched.len
}

func (s *Scheduler) addWatch(c *Client, t *tube) *watch {
	s.leaveCrew(c)
	w := &watch{client: c, tube: t}
	c.watched.add(ofWatches, w)
	t.stats.Watching++
	s.watches++
	if c.byTube != nil {
		c.byTube[t] = w
	} else if c.watched.len >= s.crewing.longList {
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
	if w := c.watchOf(s.tubes[name]); w != nil {
		if c.watched.len == 1 {
			return 1, false
		}
		s.dropWatch(w)
	}
	return c.watched.len, true
}

func (s *Scheduler) dropWatch(w *watch) {
	c := w.client
	s.leaveCrew(c)
	c.watched.remove(ofWatches, w)
	if delete(c.byTube, w.tube); c.watched.len < s.crewing.longList/2 {
		c.byTube = nil // a map never shrinks
	}
	w.tube.stats.Watching--
	s.watches--
	s.maybeDrop(w.tube)
}
