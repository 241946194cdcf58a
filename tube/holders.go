package tube

// maxUncounted is how many reservations a client may have before the tubes count them.
// So few are quicker to look through than to count. Once begun, the counting goes on
// until the client holds nothing, so all of its reservations are counted, or none.
const maxUncounted = 128

// HoldsInUsed reports whether the client has reserved more than n jobs of the tube
// that it puts to.
func (c *Client) HoldsInUsed(n int) bool {
	if c.reservations.Len() <= n || c.used.queues[Reserved].len <= n {
		return false
	}
	if c.isCounted() {
		return c.used.holders[c] > n
	}
	for res := range c.reservations.All() {
		if res.tube == c.used.number {
			if n--; n < 0 {
				return true
			}
		}
	}
	return false
}

// isCounted asks any of the reservations, since to find the first would sort their heap.
func (c *Client) isCounted() bool {
	for res := range c.reservations.All() {
		return res.counted
	}
	return false
}

// AnyReserved reports whether any client holds a job.
func (s *Scheduler) AnyReserved() bool { return s.stats.Jobs.ByState[Reserved] > 0 }

// hold adds a reservation to its client's.
func (ts *tubeSet) hold(res *reservation) {
	c := res.client
	if c.isCounted() {
		ts.countHeld(res)
	}
	if c.reservations.Set(res); !res.counted && c.reservations.Len() > maxUncounted {
		for one := range c.reservations.All() {
			ts.countHeld(one)
		}
	}
}

func (ts *tubeSet) countHeld(res *reservation) {
	t := ts.byNumber.at(res.tube)
	if t.holders == nil {
		t.holders = map[*Client]int{}
	}
	t.holders[res.client]++
	res.counted = true
}

// unhold takes a reservation from its client's.
func (ts *tubeSet) unhold(res *reservation) {
	c := res.client
	if c.reservations.Remove(res); !res.counted {
		return
	}
	t := ts.byNumber.at(res.tube)
	if t.holders[c]--; t.holders[c] == 0 {
		delete(t.holders, c)
	}
}
