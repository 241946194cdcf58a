package tube

// Some workers retry a job by putting a copy and then deleting the original. In a
// full tube, refusing that put would stop the queue for good. So a client may put
// past MaxJobs once for each job that it holds in the tube.

// HoldsInUsed reports whether the client has reserved more than n jobs of the tube
// that it puts to.
func (c *Client) HoldsInUsed(n int) bool {
	if c.reservations.Len() <= n || c.used.queues[Reserved].len <= n {
		return false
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

// admitRetry reports whether a put to a full tube is let in all the same, and
// counts it if so. The tube's overdraft keeps workers that put and never delete
// from growing it without end.
func (lc *lifecycle) admitRetry(c *Client) bool {
	t := c.used
	if lc.level < secondLevel || !c.HoldsInUsed(c.retries) {
		return false
	}
	t.overdraft = min(t.overdraft, t.stats.Jobs.Total()-t.policy().MaxJobs)
	if t.overdraft >= t.queues[Reserved].len {
		return false
	}
	t.overdraft++
	c.retries++
	return true
}
