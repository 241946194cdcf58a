package tube

// full reports whether the tube's limits leave no room for a job of some size.
func (t *tube) full(size int) bool {
	p := t.policy()
	return p.MaxJobs > 0 && t.stats.Jobs.Total() >= p.MaxJobs || t.exceedsBytes(size)
}

func (t *tube) exceedsBytes(added int) bool {
	return t.policy().MaxBytes > 0 && t.bytes+int64(added) > t.policy().MaxBytes
}

// maxOverdraft returns how many of the tube's jobs can have been put past its limits.
func (t *tube) maxOverdraft() int {
	switch jobs, limit := t.stats.Jobs.Total(), t.policy().MaxJobs; {
	case t.exceedsBytes(0):
		return jobs
	case limit > 0:
		return max(0, jobs-limit)
	}
	return 0
}

// ExceedsMaxBytes reports whether a body of some size would take the client's tube
// past its MaxBytes.
func (c *Client) ExceedsMaxBytes(size int) bool { return c.used.exceedsBytes(size) }

// admit reports whether the limits of the client's tube, and of a group in it, let a put in.
//
// Some workers retry a job by putting a copy and then deleting the original. Refusing
// that put would stop a full tube or group for good. So a client may put past the limits
// once for each job that it holds in the tube. To keep workers that put and never delete
// from growing it without end, such puts add no more jobs to either than it has reserved.
func (lc *lifecycle) admit(c *Client, job *NewJob) bool {
	t := c.used
	full, g := t.full(len(job.Body)), t.groups.full(job.Keys.Group)
	if !full && g == nil {
		return true
	}
	if lc.legacy.refusesRetries || !c.HoldsInUsed(c.retries) {
		return false
	}
	var groupOverdraft int
	if g != nil {
		if groupOverdraft = min(g.overdraft, g.size-t.groups.rule.MaxJobs); groupOverdraft >= g.counts[Reserved] {
			return false
		}
	}
	if full {
		t.overdraft = min(t.overdraft, t.maxOverdraft())
		if t.overdraft >= t.queues[Reserved].len {
			return false
		}
		t.overdraft++
	}
	if g != nil {
		lc.groups.setOverdraft(g, groupOverdraft+1)
	}
	c.retries++
	return true
}
