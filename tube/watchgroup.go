package tube

import (
	"slices"

	"beanpole/heap"
)

// A watchGroup is the clients that reserve from the same long list of tubes, as a
// pool of workers does. They share one heap of those tubes and one list of
// waiting clients, so a reserve need not visit each tube.
//
// Groups only speed things up: a client gets the same jobs whether or not it is
// in one. So snapshots leave groups out, and two copies of a scheduler may have
// different groups.
type watchGroup struct {
	members      int
	groupWatches []groupWatch
	// candidates holds every groupWatch whose tube has a job to give. It may also
	// hold some whose tubes no longer have one.
	candidates heap.Heap[*groupWatch]
	waiters    watchList // each client is represented by its first watch
}

// A groupWatch joins a group to a tube, as a watch joins a client to a tube.
type groupWatch struct {
	group *watchGroup
	tube  *tube
	// key is no greater than the key of the tube's next job. It is lowered as soon
	// as a better job arrives, but raised only when this groupWatch reaches the top
	// of the heap.
	key      key
	position int
}

func (gw *groupWatch) Before(other *groupWatch) bool { return gw.key.less(other.key) }
func (gw *groupWatch) Position() *int                { return &gw.position }

// grouping holds the thresholds at which a group is worth its cost.
type grouping struct {
	minTubes    int // the shortest watch list that gets a group
	minReserves int // reserves with an unchanged list, since joining walks the whole list
	maxPerTube  int // groups of one tube, since each new job visits them all
}

var defaultGrouping = grouping{minTubes: 32, minReserves: 8, maxPerTube: 16}

// maybeJoinGroup is called before each reserve.
func (ws *watchers) maybeJoinGroup(c *Client) {
	if c.group != nil || c.watched.len < ws.grouping.minTubes {
		return
	}
	if c.stableReserves++; c.stableReserves < ws.grouping.minReserves {
		return
	}
	c.stableReserves = 0
	if c.group = ws.groupFor(c); c.group != nil {
		c.group.members++
	}
}

// groupFor finds or creates the group for a client's watch list. It returns nil
// if a new group is needed and one of the tubes has too many already.
func (ws *watchers) groupFor(c *Client) *watchGroup {
	var last *tube
	size, room := 0, true
	for w := range c.unbarredWatches {
		last, size, room = w.tube, size+1, room && len(w.tube.groupWatches) < ws.grouping.maxPerTube
	}
	if last == nil {
		return nil
	}
	for _, known := range last.groupWatches {
		if len(known.group.groupWatches) == size && known.group.matches(c) {
			return known.group
		}
	}
	if !room {
		return nil
	}

	formed := &watchGroup{groupWatches: make([]groupWatch, 0, size)}
	for w := range c.unbarredWatches {
		formed.groupWatches = append(formed.groupWatches, groupWatch{group: formed, tube: w.tube})
		added := &formed.groupWatches[len(formed.groupWatches)-1]
		w.tube.groupWatches = append(w.tube.groupWatches, added)
		ws.updateCandidate(added)
	}
	ws.groupWatches += size
	return formed
}

// matches reports whether the client reserves from all of the group's tubes.
func (g *watchGroup) matches(c *Client) bool {
	return !slices.ContainsFunc(g.groupWatches, func(gw groupWatch) bool {
		own := c.watchOf(gw.tube)
		return own == nil || own.barred
	})
}

// leaveGroup must be called before any change to the tubes that a client reserves from.
func (ws *watchers) leaveGroup(c *Client) {
	left := c.group
	if c.group, c.stableReserves = nil, 0; left == nil {
		return
	}
	if left.members--; left.members > 0 {
		return
	}
	for i := range left.groupWatches {
		t := left.groupWatches[i].tube
		t.groupWatches = slices.DeleteFunc(t.groupWatches, func(gw *groupWatch) bool { return gw.group == left })
	}
	ws.groupWatches -= len(left.groupWatches)
}

// updateCandidate tells a group that a tube may have a more urgent job than before.
func (ws *watchers) updateCandidate(gw *groupWatch) {
	r := gw.tube.queues[Ready].first()
	if k := ws.jobs.at(r).key(); r != 0 && (gw.position == 0 || k.less(gw.key)) {
		gw.key = k
		gw.group.candidates.Set(gw)
	}
}

func (ws *watchers) bestForGroup(g *watchGroup) ref {
	for gw, ok := g.candidates.Min(); ok; gw, ok = g.candidates.Min() {
		r := gw.tube.next()
		switch k := ws.jobs.at(r).key(); {
		case r == 0:
			g.candidates.Remove(gw)
		case k != gw.key:
			gw.key = k
			g.candidates.Set(gw)
		default:
			return r
		}
	}
	return 0
}

// firstWaiter returns the client that has waited longest for a tube, or nil.
func (t *tube) firstWaiter() *Client {
	first := t.waiters.end[before]
	for _, gw := range t.groupWatches {
		if w := gw.group.waiters.end[before]; w != nil && (first == nil || w.client.waitOrder < first.client.waitOrder) {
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
	for _, gw := range t.groupWatches {
		n += gw.group.waiters.len
	}
	return n
}
