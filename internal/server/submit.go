package server

import (
	"beanpole/protocol"
	"beanpole/tube"
)

const (
	// A connection may be this far ahead of the log.
	maxPending      = 256
	maxPendingBytes = 256 << 10

	maxBatch = 512 << 10 // or one input more
	// resendAfter is how long proposals may go without effect before they are
	// taken for lost.
	resendAfter = tube.Second / 2
)

// An outbox holds this node's inputs until they have been applied. Batches are
// numbered, and apply only in order and once, so sending them again is safe.
type outbox struct {
	session    uint64
	open       []byte   // the inputs of this pass
	batches    [][]byte // those before them
	firstBatch uint64   // the number of batches[0]
	sent       int      // of the batches
	resendAt   tube.Time
	resends    int // since a batch was last applied
	held       int64
	proposed   bool // anything, in this session
}

// submit starts an input, and returns the batch for its fields to be appended to.
func (r *replica) submit(c *conn, kind uint64) []byte {
	if len(r.open) >= maxBatch {
		r.seal()
	}
	c.pending++
	return appendNumbers(r.open, kind, c.id)
}

func (r *replica) submitCommand(c *conn, cmd *protocol.Command) {
	if cmd.Fault != "" {
		cmd.Body = nil
	}
	r.open = appendCommand(r.submit(c, inputCommand), cmd)
	c.pendingBytes += len(cmd.Body)
	c.barrier = cmd.Fault == "" && !brief(cmd.Verb)
}

// brief reports whether the next command may be sent without waiting for this
// one: whether it is sure to be answered at once and in few bytes, and to leave
// the admission of the next alone.
func brief(verb protocol.Verb) bool {
	switch verb {
	case protocol.Put, protocol.Use, protocol.Delete, protocol.Release, protocol.Bury, protocol.Touch,
		protocol.Watch, protocol.Ignore, protocol.KickJob, protocol.StatsJob, protocol.StatsTube, protocol.MoveJob:
		return true
	default:
		return false
	}
}

func (r *replica) seal() {
	if len(r.open) > 0 {
		r.batches, r.held = append(r.batches, r.open), r.held+int64(len(r.open))
		r.open = nil
	}
}

// send proposes the batches that are new, or all if they seem to be lost.
func (r *replica) send(now tube.Time) {
	r.seal()
	if r.status.Leader == 0 || r.leaving {
		return
	}
	if r.sent > 0 && now >= r.resendAt {
		r.sent = 0
		r.resends++
	}
	if r.sent == 0 {
		// Backing off keeps a slow cluster from being buried in copies.
		r.resendAt = now + resendAfter<<min(r.resends, 3)
	}
	for ; r.sent < len(r.batches); r.sent++ {
		inputs := r.batches[r.sent]
		entry := make([]byte, 0, 64+len(r.status.Name)+len(inputs))
		entry = appendNumbers(entry, entryInputs, r.status.ID, r.session, r.firstBatch+uint64(r.sent))
		if r.firstBatch == 0 && r.sent == 0 {
			entry = appendBytes(appendNumbers(entry, r.epochOf(r.status.ID)), r.status.Name)
		}
		r.Propose(append(entry, inputs...))
		r.proposed = true
	}
}

// applied follows the application of the first batch.
func (o *outbox) applied(now tube.Time) {
	o.held -= int64(len(o.batches[0]))
	o.batches[0] = nil
	o.batches, o.firstBatch, o.sent = o.batches[1:], o.firstBatch+1, max(0, o.sent-1)
	o.resendAt, o.resends = now+resendAfter, 0
}

func (r *replica) nextSend() tube.Time {
	if r.sent == 0 || r.status.Leader == 0 || r.leaving {
		return tube.Never
	}
	return r.resendAt
}
