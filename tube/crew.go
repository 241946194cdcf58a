package tube

import (
	"slices"

	"beanpole/heap"
)

// A crew is the clients that reserve from the same long list of tubes, as a
// pool of workers does. They share one heap of those tubes and one line to wait
// in, so a reserve need not visit each tube.
//
// Crews are only an index: a client gets the same jobs in one as out of it. So
// snapshots leave them out, and copies of a scheduler may differ in them.
type crew struct {
	members int
	seats   []seat
	// offers holds every seat whose tube has a job to give, and perhaps others.
	offers  heap.Heap[*seat]
	waiters line // each by its first watch
}

// A seat joins a crew to a tube.
type seat struct {
	crew *crew
	tube *tube
	// key is no greater than that of the tube's next job. It is lowered at once,
	// but raised only when it comes to the top.
	key      key
	position int
}

func (a *seat) Before(b *seat) bool { return a.key.less(b.key) }
func (a *seat) Position() *int      { return &a.position }

// crewing says when crews are worth their cost.
type crewing struct {
	longList int // tubes
	patience int // reserves since the list changed, since forming a crew visits it all
	perTube  int // crews, since each new job visits them all
}

var usualCrewing = crewing{longList: 32, patience: 8, perTube: 16}

// maybeJoinCrew precedes each reserve.
func (s *Scheduler) maybeJoinCrew(c *Client) {
	if c.crew != nil || c.watched.len < s.crewing.longList {
		return
	}
	if c.steady++; c.steady < s.crewing.patience {
		return
	}
	c.steady = 0
	if c.crew = s.crewFor(c); c.crew != nil {
		c.crew.members++
	}
}

// crewFor finds or forms a client's crew, unless one of its tubes has too many.
func (s *Scheduler) crewFor(c *Client) *crew {
	var last *tube
	size, room := 0, true
	for w := range c.sources {
		last, size, room = w.tube, size+1, room && len(w.tube.seats) < s.crewing.perTube
	}
	if last == nil {
		return nil
	}
	for _, known := range last.seats {
		if len(known.crew.seats) == size && known.crew.suits(c) {
			return known.crew
		}
	}
	if !room {
		return nil
	}

	formed := &crew{seats: make([]seat, 0, size)}
	for w := range c.sources {
		formed.seats = append(formed.seats, seat{crew: formed, tube: w.tube})
		added := &formed.seats[len(formed.seats)-1]
		w.tube.seats = append(w.tube.seats, added)
		s.offer(added)
	}
	s.seats += size
	return formed
}

// suits reports whether the client reserves from all of the crew's tubes.
func (w *crew) suits(c *Client) bool {
	return !slices.ContainsFunc(w.seats, func(a seat) bool {
		own := c.watchOf(a.tube)
		return own == nil || own.barred
	})
}

// leaveCrew precedes any change to the tubes that a client reserves from.
func (s *Scheduler) leaveCrew(c *Client) {
	left := c.crew
	if c.crew, c.steady = nil, 0; left == nil {
		return
	}
	if left.members--; left.members > 0 {
		return
	}
	for i := range left.seats {
		t := left.seats[i].tube
		t.seats = slices.DeleteFunc(t.seats, func(a *seat) bool { return a.crew == left })
	}
	s.seats -= len(left.seats)
}

// offer tells a crew that a tube may have a better job than it had.
func (s *Scheduler) offer(a *seat) {
	r := a.tube.queues[Ready].first()
	if k := s.jobs.at(r).key(); r != 0 && (a.position == 0 || k.less(a.key)) {
		a.key = k
		a.crew.offers.Set(a)
	}
}

func (s *Scheduler) bestOffer(to *crew) ref {
	for a, ok := to.offers.Min(); ok; a, ok = to.offers.Min() {
		r := a.tube.next()
		switch k := s.jobs.at(r).key(); {
		case r == 0:
			to.offers.Remove(a)
		case k != a.key:
			a.key = k
			to.offers.Set(a)
		default:
			return r
		}
	}
	return 0
}

// firstWaiter returns the client that has waited longest for a tube, or nil.
func (t *tube) firstWaiter() *Client {
	first := t.waiters.end[before]
	for _, a := range t.seats {
		if w := a.crew.waiters.end[before]; w != nil && (first == nil || w.client.ticket < first.client.ticket) {
			first = w
		}
	}
	if first == nil {
		return nil
	}
	return first.client
}

func (t *tube) waiting() int {
	n := t.waiters.len
	for _, a := range t.seats {
		n += a.crew.waiters.len
	}
	return n
}
