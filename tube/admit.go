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
// A worker may put a copy of its job, or the job's next step, before it deletes the job. To
// refuse that would fail the job, or stop a full tube or group for good. So a client may put
// past the limits once for each job that it holds, in whichever tube.
func (lc *lifecycle) admit(c *Client, job *NewJob) bool {
	t := c.used
	full, g := t.full(len(job.Body)), t.groups.full(job.Keys.Group)
	var admitted bool
	switch {
	case !full && g == nil:
		return true
	case lc.legacy.refusesRetries:
	case c.HoldsInUsed(0):
		admitted = c.HoldsInUsed(c.retries) && lc.overdraw(t, full, g)
	default:
		admitted = !lc.legacy.retriesOnly && c.reservations.Len() > c.retries && lc.hasRoomForOthers(t, g, len(job.Body))
	}
	if admitted {
		c.retries++
	}
	return admitted
}

// overdraw admits a put from a worker of the tube itself, if the tube is full or a group is
// given. To keep workers that put and never delete from growing either without end, such puts
// add no more jobs to it than it has reserved.
func (lc *lifecycle) overdraw(t *tube, full bool, g *keyedGroup) bool {
	var groupOverdraft int
	if g != nil {
		if groupOverdraft = min(g.overdraft, g.size-t.groups.rule.limits(g.name).MaxJobs); groupOverdraft >= g.counts[Reserved] {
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
		lc.groups.setOverdraft(t, g, groupOverdraft+1)
	}
	return true
}

// hasRoomForOthers is for a worker of another tube. Such puts pass a limit by no more jobs than
// are reserved in all tubes. They are no part of the overdraft, which is kept for the retries.
func (lc *lifecycle) hasRoomForOthers(t *tube, g *keyedGroup, size int) bool {
	p, room := t.policy(), lc.stats.Jobs.ByState[Reserved]
	return (p.MaxJobs == 0 || t.stats.Jobs.Total()-room < p.MaxJobs) &&
		(p.MaxBytes == 0 || t.bytes-int64(room-1)*int64(size) <= p.MaxBytes) &&
		(g == nil || g.size-room < t.groups.rule.limits(g.name).MaxJobs)
}
