package replica

import "beanpole/tube"

const (
	maxBatch = 512 << 10 // bytes; the input that passes it ends the batch
	// resendAfter is how long proposals may go without effect before they are
	// taken for lost.
	resendAfter = tube.Second / 2
)

// An outbox holds the inputs of one incarnation until they have been applied.
// Batches are numbered, and apply only in order and once, so sending them again is safe.
type outbox struct {
	incarnation uint64
	open        []byte   // the inputs of this pass
	batches     [][]byte // those before them
	firstBatch  uint64   // the number of batches[0]
	batchBytes  int64

	sent     int // how many of the batches have been proposed
	resendAt tube.Time
	resends  int  // since a batch was last applied
	proposed bool // anything at all
}

// newOutbox starts with an empty batch to send, which ends any earlier incarnation.
func newOutbox(random uint64) outbox { return outbox{incarnation: random | 1, batches: [][]byte{nil}} }

// joined reports whether the log has taken in this incarnation.
func (o *outbox) joined() bool { return o.firstBatch > 0 }

func (o *outbox) memory() int64 { return o.batchBytes + int64(len(o.open)) }

// seal makes a batch of the open inputs.
func (o *outbox) seal() {
	if len(o.open) > 0 {
		o.batches, o.batchBytes = append(o.batches, o.open), o.batchBytes+int64(len(o.open))
		o.open = nil
	}
}

// send proposes the batches that are new, or all of them if they seem to be lost.
func (o *outbox) send(now tube.Time, propose func(number uint64, inputs []byte)) {
	if o.sent > 0 && now >= o.resendAt {
		o.sent = 0
		o.resends++
	}
	if o.sent == 0 {
		// Backing off keeps a slow cluster from being buried in copies.
		o.resendAt = now + resendAfter<<min(o.resends, 3)
	}
	for ; o.sent < len(o.batches); o.sent++ {
		propose(o.firstBatch+uint64(o.sent), o.batches[o.sent])
		o.proposed = true
	}
}

// nextSend returns when send has work to do, even if nothing is added.
func (o *outbox) nextSend() tube.Time {
	if o.sent == 0 {
		return tube.Never
	}
	return o.resendAt
}

// applied drops the first batch, which the log has brought back.
func (o *outbox) applied(now tube.Time) {
	o.batchBytes -= int64(len(o.batches[0]))
	o.batches[0] = nil
	o.batches, o.firstBatch, o.sent = o.batches[1:], o.firstBatch+1, max(0, o.sent-1)
	o.resendAt, o.resends = now+resendAfter, 0
}
