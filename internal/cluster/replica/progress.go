package replica

import "beanpole/tube"

// A node checks at intervals that its inputs come back through the log. The limits
// count checks, so the time for which its process was frozen does not count.
const (
	checkEvery = tube.Second / 2
	// maxOvertaken is how many checks may find that only other entries were applied.
	maxOvertaken = 20
	// maxWaited is how many may find no progress at all. It is higher, since the leader
	// may be holding back all entries, and then a client is no better off elsewhere.
	maxWaited = 60
	// maxWaitedIfSlow takes its place when the majority is seen to be slow.
	maxWaitedIfSlow = 240
)

// progress watches the way from this node to the leader's log. The way back is
// watched by the cluster, which reports it as Status.Behind.
type progress struct {
	checkAt tube.Time

	// These are as of the last check.
	incarnation, batch uint64    // the first batch that was not applied
	logTime            tube.Time // that of the last entry

	waited, overtaken int
	// stalled is set when a limit is passed, until the log takes the node in again.
	stalled bool
}

// lags reports whether the node has a leader, but has failed to get inputs applied in time.
func (r *Replica) lags() bool { return r.status.Behind || r.progress.stalled }

// watchProgress closes the clients if their inputs have stalled. It returns when
// to look again.
func (r *Replica) watchProgress(now tube.Time) (next tube.Time) {
	p, waiting := &r.progress, len(r.outbox.batches) > 0
	p.stalled = p.stalled && !r.outbox.joined()
	if r.status.Leader == 0 || r.leaving || !waiting && !r.status.Behind {
		return tube.Never
	}
	if now < p.checkAt {
		return p.checkAt
	}
	p.checkAt = now + checkEvery
	switch {
	case !waiting && r.status.Lag == 0:
		// A node is behind until it runs an entry promptly, and an idle cluster has none.
		r.proposer.Propose([]byte{entryTick})
	case waiting && !r.lags() && r.waitedTooLong():
		r.dropClients("this node's commands do not get through the cluster's log")
		p.stalled = true
	}
	return p.checkAt
}

// waitedTooLong counts one check.
func (r *Replica) waitedTooLong() bool {
	p, logTime := &r.progress, r.engine.Queue().Now()
	if p.incarnation != r.outbox.incarnation || p.batch != r.outbox.firstBatch {
		p.incarnation, p.batch, p.waited, p.overtaken = r.outbox.incarnation, r.outbox.firstBatch, 0, 0
	} else if p.waited++; logTime != p.logTime {
		p.overtaken++
	}
	p.logTime = logTime
	return p.waited >= maxWaitedIfSlow || p.waited >= maxWaited && !r.status.Slow || p.overtaken >= maxOvertaken
}
