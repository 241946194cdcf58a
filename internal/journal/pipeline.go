package journal

import "sync"

const (
	relayBatches = 4
	batchChanges = 1024
	batchBytes   = 256 << 10
)

// A relay has changes applied, in order, on a goroutine of its own. So one
// processor reads, checks and decodes the log while another builds the queue.
type relay struct {
	apply       func(*change)
	open        *batch
	full, empty chan *batch
	unapplied   sync.WaitGroup // of batches
}

type batch struct {
	changes []change
	bodies  []byte
}

func startRelay(apply func(*change)) *relay {
	r := &relay{apply: apply, open: new(batch), full: make(chan *batch, relayBatches), empty: make(chan *batch, relayBatches)}
	for range relayBatches - 1 {
		r.empty <- new(batch)
	}
	go func() {
		for b := range r.full {
			changes := b.changes // b may share a cache line with the open batch
			for i := range changes {
				apply(&changes[i])
			}
			b.changes, b.bodies = changes[:0], b.bodies[:0]
			r.empty <- b
			r.unapplied.Done()
		}
	}()
	return r
}

// pass keeps no hold on the change.
func (r *relay) pass(c *change) {
	body := c.job.Body
	if len(body) > batchBytes { // not worth a second copy in memory
		r.catchUp()
		r.apply(c)
		return
	}
	if len(r.open.changes) == batchChanges || len(r.open.bodies)+len(body) > batchBytes {
		r.send()
	}
	b := r.open
	b.changes, b.bodies = append(b.changes, *c), append(b.bodies, body...)
	b.changes[len(b.changes)-1].job.Body = b.bodies[len(b.bodies)-len(body):]
}

func (r *relay) send() {
	r.unapplied.Add(1)
	r.full <- r.open
	r.open = <-r.empty
}

func (r *relay) catchUp() {
	r.send()
	r.unapplied.Wait()
}

// finish returns once all changes are applied.
func (r *relay) finish() {
	r.catchUp()
	close(r.full)
}
