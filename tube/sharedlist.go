package tube

import (
	"slices"

	"beanpole/heap"
)

// A sharedList is a long watch list that several clients may have in common, as a
// pool of workers does. They share one heap of its tubes and one list of waiting
// clients, so a reserve need not visit each tube.
//
// Sharing only speeds things up: a client gets the same jobs with it and without.
// So snapshots leave it out, and two copies of a scheduler may differ in it.
type sharedList struct {
	members       int
	sharedWatches []sharedWatch
	// candidates holds every sharedWatch whose tube has a job to give. It may also
	// hold some whose tubes no longer have one.
	candidates heap.Heap[*sharedWatch]
	waiters    watchList // each client is represented by its first watch
}

// A sharedWatch joins a shared list to a tube, as a watch joins a client to a tube.
type sharedWatch struct {
	list *sharedList
	tube *tube
	// key is no greater than the key of the tube's next job. It is lowered as soon
	// as a better job arrives, but raised only when this sharedWatch reaches the top
	// of the heap.
	key      key
	position int
}

func (sw *sharedWatch) Before(other *sharedWatch) bool { return sw.key.less(other.key) }
func (sw *sharedWatch) Position() *int                 { return &sw.position }

// sharing holds the thresholds at which a shared list is worth its cost.
type sharing struct {
	minTubes    int // the shortest watch list that is shared
	minReserves int // reserves with an unchanged list, since joining walks the whole list
	maxPerTube  int // shared lists with one tube, since each new job visits them all
}

var defaultSharing = sharing{minTubes: 32, minReserves: 8, maxPerTube: 16}

// maybeShareList is called before each reserve.
func (ws *watchers) maybeShareList(c *Client) {
	if c.shared != nil || c.watched.len < ws.sharing.minTubes {
		return
	}
	if c.stableReserves++; c.stableReserves < ws.sharing.minReserves {
		return
	}
	c.stableReserves = 0
	if c.shared = ws.sharedListFor(c); c.shared != nil {
		c.shared.members++
	}
}

// sharedListFor finds or creates the shared form of a client's watch list. It returns
// nil if a new one is needed and one of the tubes is in too many already, or is a pool.
func (ws *watchers) sharedListFor(c *Client) *sharedList {
	var last *tube
	size, room := 0, true
	for w := range c.unbarredWatches {
		if w.tube.view != nil { // its next job changes in ways that updateCandidate does not follow
			return nil
		}
		last, size, room = w.tube, size+1, room && len(w.tube.sharedWatches) < ws.sharing.maxPerTube
	}
	if last == nil {
		return nil
	}
	for _, known := range last.sharedWatches {
		if len(known.list.sharedWatches) == size && known.list.matches(c) {
			return known.list
		}
	}
	if !room {
		return nil
	}

	formed := &sharedList{sharedWatches: make([]sharedWatch, 0, size)}
	for w := range c.unbarredWatches {
		formed.sharedWatches = append(formed.sharedWatches, sharedWatch{list: formed, tube: w.tube})
		added := &formed.sharedWatches[len(formed.sharedWatches)-1]
		w.tube.sharedWatches = append(w.tube.sharedWatches, added)
		ws.updateCandidate(added)
	}
	ws.sharedWatches += size
	return formed
}

// matches reports whether the client reserves from all of the list's tubes.
func (l *sharedList) matches(c *Client) bool {
	return !slices.ContainsFunc(l.sharedWatches, func(sw sharedWatch) bool {
		own := c.watchOf(sw.tube)
		return own == nil || own.barred
	})
}

// unshareList must be called before any change to the tubes that a client reserves from.
func (ws *watchers) unshareList(c *Client) {
	left := c.shared
	if c.shared, c.stableReserves = nil, 0; left == nil {
		return
	}
	if left.members--; left.members > 0 {
		return
	}
	for i := range left.sharedWatches {
		t := left.sharedWatches[i].tube
		t.sharedWatches = slices.DeleteFunc(t.sharedWatches, func(sw *sharedWatch) bool { return sw.list == left })
	}
	ws.sharedWatches -= len(left.sharedWatches)
}

// updateCandidate tells a shared list that a tube may have another next job.
func (ws *watchers) updateCandidate(sw *sharedWatch) {
	r := sw.tube.head()
	if k := ws.jobs.at(r).key(); r != 0 && (sw.position == 0 || k.less(sw.key)) {
		sw.key = k
		sw.list.candidates.Set(sw)
	}
}

func (ws *watchers) bestForList(l *sharedList) ref {
	for sw, ok := l.candidates.Min(); ok; sw, ok = l.candidates.Min() {
		r := sw.tube.next(ws.now)
		switch k := ws.jobs.at(r).key(); {
		case r == 0:
			l.candidates.Remove(sw)
		case k != sw.key:
			sw.key = k
			l.candidates.Set(sw)
		default:
			return r
		}
	}
	return 0
}

// firstWaiter returns the client that has waited longest for a tube, or nil.
func (t *tube) firstWaiter() *Client {
	first := t.waiters.end[before]
	for _, sw := range t.sharedWatches {
		if w := sw.list.waiters.end[before]; w != nil && (first == nil || w.client.waitOrder < first.client.waitOrder) {
			first = w
		}
	}
	if first == nil {
		return nil
	}
	return first.client
}

func (t *tube) waiting() int {
	n := t.waiters.len + t.visitors.waiting.len
	for _, sw := range t.sharedWatches {
		n += sw.list.waiters.len
	}
	return n
}
