package tube

// A client that waits on one tube of its round is woken with TimedOut when another has a job
// to give. It then has a claim on that tube, which stands for one job, so that the job wakes
// nobody else. A claim holds no job back from any reserve. It ends when its client gets a job,
// waits again or can no longer come, and otherwise by the client's alarm.

// claimTime is how long a woken client has to come. One that was woken on its last queue
// may first sleep for seconds.
const claimTime = Second / 10

// visitors are the clients that have a tube in their rounds.
type visitors struct {
	waiting watchList // on other tubes, the longest waiting first
	claims  int
}

// otherStops yields the stops from which the client may reserve, but for the one it is at.
func (c *Client) otherStops(yield func(*stop) bool) {
	if !c.round.known || c.suspended {
		return
	}
	for _, st := range c.round.stops {
		if st.lastVisit != c.round.visits && !st.barred && !yield(st) {
			return
		}
	}
}

func (c *Client) hasJobElsewhere(now Time) bool {
	for st := range c.otherStops {
		if st.tube.next(now) != 0 {
			return true
		}
	}
	return false
}

// visitorToWake returns the client that the tube would wake if it had a job to give, or nil.
func (t *tube) visitorToWake() *Client {
	first := t.visitors.waiting.end[before]
	if first == nil || t.visitors.claims >= t.maxClaims() {
		return nil
	}
	return first.client
}

// maxClaims returns how many jobs a tube that has one to give is sure to have.
func (t *tube) maxClaims() int {
	if p := t.policy(); p.Concurrency > 0 || p.Rate > 0 || t.groups.enabled() {
		return 1
	}
	return max(1, t.queues[Ready].len)
}

func (ws *watchers) startClaim(c *Client, t *tube, until Time) {
	t.visitors.claims++
	c.round.claim, c.alarm = t, until
	ws.alarms.Set((*clientAlarm)(c))
}

// endClaim must be followed by serve, which passes the claim on.
func (ws *watchers) endClaim(c *Client) {
	if t := c.round.claim; t != nil {
		t.visitors.claims--
		c.round.claim = nil
		ws.alarms.Remove((*clientAlarm)(c))
		ws.maybeServe(t)
	}
}
