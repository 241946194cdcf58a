package tube

// An unservedTube is a tube as an item of the heap of those that may have both a
// waiter and a job for it.
type unservedTube tube

// Before breaks ties, since they decide on which tube a woken visitor has its claim.
func (t *unservedTube) Before(other *unservedTube) bool {
	return t.longestWait < other.longestWait || t.longestWait == other.longestWait && t.name < other.name
}

func (t *unservedTube) Position() *int { return &t.unservedPosition }

// afterWaiters is added to the waitOrder of a visitor. So nobody is sent on to another tube
// until all who wait on a tube itself have their jobs.
const afterWaiters = 1 << 63

// firstToWake returns the client that the tube's next job concerns, or nil, and its rank.
func (t *tube) firstToWake() (c *Client, rank uint64) {
	if c = t.firstWaiter(); c != nil {
		return c, c.waitOrder
	}
	if c = t.visitorToWake(); c != nil {
		return c, c.waitOrder + afterWaiters
	}
	return nil, 0
}

// maybeServe must be called after anything that may give a tube a job to hand
// out, or a more urgent one. It only notes the tube. serve hands the jobs out
// once the command has done all its work, so that each waiter gets the most
// urgent of the jobs that the command made ready.
func (ws *watchers) maybeServe(t *tube) {
	for _, sw := range t.sharedWatches {
		ws.updateCandidate(sw)
	}
	if t.memberships != nil {
		ws.maybeServePools(t)
	}
	if t.unservedPosition == 0 {
		if c, rank := t.firstToWake(); c != nil {
			t.longestWait = rank
			ws.unserved.Set((*unservedTube)(t))
		}
	}
}

// serve hands jobs to waiting clients, the longest waiting first. A tube's
// longestWait can only be too low, so it is corrected when it reaches the top.
func (lc *lifecycle) serve() {
	for lc.watchers.unserved.Len() > 0 {
		top, _ := lc.watchers.unserved.Min()
		t := (*tube)(top)
		switch c, rank := t.firstToWake(); {
		case c == nil || t.next(lc.now) == 0:
			lc.watchers.unserved.Remove(top)
		case rank != t.longestWait:
			t.longestWait = rank
			lc.watchers.unserved.Set(top)
		case rank >= afterWaiters:
			lc.watchers.stopWaiting(c)
			lc.watchers.startClaim(c, t, lc.now+claimTime)
			lc.wake(c, TimedOut, nil)
		default:
			lc.watchers.stopWaiting(c)
			lc.wake(c, Granted, lc.store.describe(lc.grant(c, lc.watchers.bestFor(c))))
		}
	}
}
