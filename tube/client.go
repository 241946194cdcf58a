package tube

import (
	"iter"
	"slices"

	"beanpole/heap"
)

// A Client is one connection's share of the scheduler's state.
type Client struct {
	id      uint64
	used    *tube
	watched []*watch // in the order of watching; never empty
	holds   heap.Heap[*hold]

	producer, worker bool

	// While waiting, the client is among the waiters of every tube that it watches.
	waiting  bool
	ticket   uint64 // the lowest has waited longest
	giveUpAt Time
	alarm    Time // the earlier of giveUpAt and the last second of a reservation
	position int
}

// A watch joins a client to a tube, and is its link in that tube's waiters.
type watch struct {
	client *Client
	tube   *tube
	link   [2]*watch // before, after
	barred bool      // reserves pass the tube over
}

// An alarmed client is a Client as the heap sees it, which keeps the heap's
// methods out of the package's API.
type alarmed Client

func (c *alarmed) Before(other *alarmed) bool {
	return c.alarm < other.alarm || c.alarm == other.alarm && c.id < other.id
}

func (c *alarmed) Position() *int { return &c.position }

// ID returns the number that the client was connected under.
func (c *Client) ID() uint64 { return c.id }

// Used returns the tube that the client puts to.
func (c *Client) Used() string { return c.used.name }

// Watched yields the tubes that the client reserves from, in the order of watching.
func (c *Client) Watched() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, w := range c.watched {
			if !yield(w.tube.name) {
				return
			}
		}
	}
}

// WatchCount returns the length of the client's watch list.
func (c *Client) WatchCount() int { return len(c.watched) }

// Barred reports whether the client may reserve from none of the tubes that it watches.
func (c *Client) Barred() bool {
	return !slices.ContainsFunc(c.watched, func(w *watch) bool { return !w.barred })
}

// Bar decides which of the tubes that the client watches now its reserves pass over.
func (s *Scheduler) Bar(c *Client, barred func(tube string) bool) {
	if !slices.ContainsFunc(c.watched, func(w *watch) bool { return w.barred != barred(w.tube.name) }) {
		return
	}
	waiting := c.waiting
	if waiting {
		s.stopWaiting(c)
	}
	for _, w := range c.watched {
		w.barred = barred(w.tube.name)
	}
	if waiting {
		if outcome, job := s.Reserve(c, c.giveUpAt); outcome != Waiting {
			s.wake(c, outcome, job)
		}
	}
}

// Connect adds a client, whose id no other connected client may have.
func (s *Scheduler) Connect(id uint64) *Client {
	c := &Client{id: id, used: s.tubes[DefaultTube]}
	c.used.stats.Using++
	s.clients[id] = c
	s.Watch(c, DefaultTube)
	s.stats.Connections++
	s.stats.TotalConnections++
	return c
}

// Disconnect removes a client, and puts the jobs that it holds back.
func (s *Scheduler) Disconnect(c *Client) {
	if c.waiting {
		s.stopWaiting(c)
	}
	for h, ok := c.holds.Min(); ok; h, ok = c.holds.Min() {
		s.abandon(s.jobs.find(h.job))
	}
	s.serve()
	for _, w := range c.watched {
		w.tube.stats.Watching--
		s.maybeDrop(w.tube)
	}
	s.watches -= len(c.watched)
	c.used.stats.Using--
	s.maybeDrop(c.used)

	delete(s.clients, c.id)
	s.stats.Connections--
	if c.producer {
		s.stats.Producers--
	}
	if c.worker {
		s.stats.Workers--
	}
}

// Use chooses the tube that the client puts to.
func (s *Scheduler) Use(c *Client, name string) {
	old := c.used
	c.used = s.tubeNamed(name)
	c.used.stats.Using++
	old.stats.Using--
	s.maybeDrop(old)
}

// Watch adds a tube to the client's watch list, and returns the list's length.
func (s *Scheduler) Watch(c *Client, name string) int {
	t := s.tubeNamed(name)
	if c.watchIndex(t) < 0 {
		c.watched = append(c.watched, &watch{client: c, tube: t})
		t.stats.Watching++
		s.watches++
	}
	return len(c.watched)
}

// Ignore takes a tube off the client's watch list, and returns the list's
// length. It refuses to empty the list.
func (s *Scheduler) Ignore(c *Client, name string) (watching int, ok bool) {
	t := s.tubes[name]
	if i := c.watchIndex(t); i >= 0 {
		if len(c.watched) == 1 {
			return 1, false
		}
		c.watched = slices.Delete(c.watched, i, i+1)
		t.stats.Watching--
		s.watches--
		s.maybeDrop(t)
	}
	return len(c.watched), true
}

func (c *Client) watchIndex(t *tube) int {
	return slices.IndexFunc(c.watched, func(w *watch) bool { return w.tube == t })
}
