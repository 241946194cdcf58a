package tube

// An unservedTube is a tube as an item of the heap of those that may have both a
// waiter and a job for it.
type unservedTube tube

func (t *unservedTube) Before(other *unservedTube) bool { return t.longestWait < other.longestWait }
func (t *unservedTube) Position() *int                  { return &t.unservedPosition }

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
		if c := t.firstWaiter(); c != nil {
			t.longestWait = c.waitOrder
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
		switch c := t.firstWaiter(); {
		case c == nil || t.next(lc.now) == 0:
			lc.watchers.unserved.Remove(top)
		case c.waitOrder != t.longestWait:
			t.longestWait = c.waitOrder
			lc.watchers.unserved.Set(top)
		default:
			lc.watchers.stopWaiting(c)
			lc.wake(c, Granted, lc.store.describe(lc.grant(c, lc.watchers.bestFor(c))))
		}
	}
}
