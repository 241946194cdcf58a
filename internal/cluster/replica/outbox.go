package replica

import "beanpole/tube"

const (
	maxBatch   = 512 << 10 // bytes; the input that passes it ends the batch
	usualBatch = 256
	// resendAfter is how long proposals may go without effect before they are
	// taken for lost.
	resendAfter = tube.Second / 2
	// maxBlindResend is the most bytes that are sent again without proof of a loss.
	// More than that may only be slow, and copies would make it slower.
	maxBlindResend = 64 << 10
	// firstProbe is higher than the number of any batch.
	firstProbe = 1 << 62
)

// An outbox holds the inputs of one incarnation until they have been applied.
// Batches are numbered, and apply only in order and once, so sending them again is safe.
//
// A probe is an empty batch whose number is never due, so all nodes pass over it.
// It takes the same way as the batches before it. If the log brings it back first,
// they were lost.
type outbox struct {
	incarnation uint64
	open        []byte    // the inputs of this pass, and any that have waited for it
	sealAt      tube.Time // when those must be sent
	batches     [][]byte  // those before them
	firstBatch  uint64    // the number of batches[0]
	batchBytes  int64

	sent     int // how many of the batches have been proposed
	resendAt tube.Time
	resends  int  // since a batch was last applied
	proposed bool // anything at all
	// round counts the times that the first batch has changed or been sent. A probe
	// carries it, since one from an earlier round proves nothing.
	round uint64
}

// newOutbox starts with an empty batch to send, which ends any earlier incarnation.
func newOutbox(random uint64) outbox { return outbox{incarnation: random | 1, batches: [][]byte{nil}} }

// joined reports whether the log has taken in this incarnation.
func (o *outbox) joined() bool { return o.firstBatch > 0 }

func (o *outbox) memory() int64 { return o.batchBytes + int64(len(o.open)) }

// openUrgently returns the open inputs, for appending one that is sent in this pass.
func (o *outbox) openUrgently() []byte { return o.openUntil(0) }

// openUntil returns the open inputs, for appending one that may wait for others until a time.
func (o *outbox) openUntil(latest tube.Time) []byte {
	if len(o.open) >= maxBatch {
		o.seal()
	}
	if len(o.open) == 0 {
		o.open, o.sealAt = make([]byte, 0, usualBatch), latest
	}
	o.sealAt = min(o.sealAt, latest)
	return o.open
}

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
		o.resends++
		if o.batchBytes <= maxBlindResend {
			o.sent = 0
		} else {
			propose(firstProbe+o.round, nil)
			o.wait(now)
		}
	}
	if o.sent == 0 {
		o.round++
		o.wait(now)
	}
	for ; o.sent < len(o.batches); o.sent++ {
		propose(o.firstBatch+uint64(o.sent), o.batches[o.sent])
		o.proposed = true
	}
}

// wait backs off, which keeps a slow cluster from being buried in copies.
func (o *outbox) wait(now tube.Time) { o.resendAt = now + resendAfter<<min(o.resends, 3) }

// passedOver is told of this incarnation's batches that the log brought out of turn.
func (o *outbox) passedOver(number uint64) {
	if number == firstProbe+o.round {
		o.sent = 0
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
	o.resendAt, o.resends, o.round = now+resendAfter, 0, o.round+1
}
