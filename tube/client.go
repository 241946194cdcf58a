package tube

import "beanpole/heap"

// A Client is one connection's share of the scheduler's state.
type Client struct {
	id           uint64
	used         *tube // nil once it has departed
	reservations heap.Heap[*reservation]
	retries      int    // its puts past a limit, less the reservations that have ended since
	peeked       uint64 // see NotePeek

	watched        watchList        // never empty
	byTube         map[*tube]*watch // an index of watched; nil while that list is short
	scope          Scope
	shared         *sharedList
	stableReserves int // since the watch list last changed; see maybeShareList
	round          round

	producer, worker bool
	evicted          bool
	dismissed        bool // see Dismiss
	suspended        bool // it is given no job

	// While waiting, the client is among its shared list's waiters. Without one, it is
	// among the waiters of every tube that it reserves from.
	waiting   bool
	waitOrder uint64 // the lowest has waited longest
	timeoutAt Time
	alarm     Time // the earlier of timeoutAt and the last second of a reservation, or the end of a claim
	position  int

	unconfirmed uint64 // see Postpone
	unsentFrom  Time   // see NoteHangUp
}

// A clientAlarm is a Client as an item of the heap of alarms. The separate type
// keeps the heap's methods out of the package's API.
type clientAlarm Client

func (c *clientAlarm) Before(other *clientAlarm) bool {
	return c.alarm < other.alarm || c.alarm == other.alarm && c.id < other.id
}

func (c *clientAlarm) Position() *int { return &c.position }

// watchers knows which clients watch and wait for which tubes.
type watchers struct {
	*common
	tubes *tubeSet

	clients       map[uint64]*Client
	nextWaitOrder uint64
	alarms        heap.Heap[*clientAlarm]
	unserved      heap.Heap[*unservedTube] // empty between the scheduler's calls

	watches, sharedWatches int
	roundBytes             int64
	sharing                sharing
}

func newWatchers(c *common, tubes *tubeSet) *watchers {
	return &watchers{common: c, tubes: tubes, clients: map[uint64]*Client{}, sharing: defaultSharing}
}

// ID returns the number that the client was connected under.
func (c *Client) ID() uint64 { return c.id }

// Used returns the tube that the client puts to.
func (c *Client) Used() string { return c.used.name }

// Suspended reports whether the client is given no jobs. See SetSuspended.
func (c *Client) Suspended() bool { return c.suspended }

// Connect adds a client, whose id no other connected client may have.
func (s *Scheduler) Connect(id uint64) *Client {
	c := &Client{id: id, used: s.tubes.tubeNamed(DefaultTube)}
	c.used.stats.Using++
	s.watchers.clients[id] = c
	s.Watch(c, DefaultTube)
	s.stats.Connections++
	s.stats.TotalConnections++
	return c
}

// Use chooses the tube that the client puts to.
func (s *Scheduler) Use(c *Client, name string) {
	old := c.used
	c.used = s.tubes.tubeNamed(name)
	c.used.stats.Using++
	s.tubes.copyForSnapshot(old)
	old.stats.Using--
	s.tubes.maybeDrop(old)
}
