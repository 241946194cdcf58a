package journal

import "sync"

const (
	pipelineBatches = 4
	batchChanges    = 1024
	batchBytes      = 256 << 10
)

// A pipeline applies changes, in order, on a goroutine of its own. So one
// processor reads, checks and decodes the log while another builds the queue.
type pipeline struct {
	apply       func(*change)
	open        *batch
	full, empty chan *batch
	unapplied   sync.WaitGroup // of batches
}

type batch struct {
	changes []change
	bodies  []byte
}

func startPipeline(apply func(*change)) *pipeline {
	p := &pipeline{apply: apply, open: new(batch), full: make(chan *batch, pipelineBatches), empty: make(chan *batch, pipelineBatches)}
	for range pipelineBatches - 1 {
		p.empty <- new(batch)
	}
	go func() {
		for b := range p.full {
			changes := b.changes // b may share a cache line with the open batch
			for i := range changes {
				apply(&changes[i])
			}
			b.changes, b.bodies = changes[:0], b.bodies[:0]
			p.empty <- b
			p.unapplied.Done()
		}
	}()
	return p
}

// add queues a change. The caller may reuse c and its body afterwards.
func (p *pipeline) add(c *change) {
	body := c.body
	if len(body) > batchBytes { // not worth a second copy in memory
		p.drain()
		p.apply(c)
		return
	}
	if len(p.open.changes) == batchChanges || len(p.open.bodies)+len(body) > batchBytes {
		p.send()
	}
	b := p.open
	b.changes, b.bodies = append(b.changes, *c), append(b.bodies, body...)
	b.changes[len(b.changes)-1].body = b.bodies[len(b.bodies)-len(body):]
}

func (p *pipeline) send() {
	p.unapplied.Add(1)
	p.full <- p.open
	p.open = <-p.empty
}

func (p *pipeline) drain() {
	p.send()
	p.unapplied.Wait()
}

// finish returns once all changes are applied.
func (p *pipeline) finish() {
	p.drain()
	close(p.full)
}
