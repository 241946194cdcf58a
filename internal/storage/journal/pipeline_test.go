package journal

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestAPipelineKeepsOrderAndBodies(t *testing.T) {
	const changes = 5 * batchChanges
	random, sizes := rand.New(rand.NewPCG(1, 1)), make([]int, changes)
	for range 40 { // after a run of small ones that fills a batch by their number
		sizes[2*batchChanges+random.IntN(3*batchChanges)] = []int{batchBytes / 3, batchBytes, batchBytes + 1}[random.IntN(3)]
	}
	body := func(id uint64) []byte { return bytes.Repeat([]byte{byte(id)}, max(int(id%5), sizes[id])) }

	var applied uint64
	pipeline := startPipeline(func(c *change) {
		if c.job.ID != applied || !bytes.Equal(c.body, body(applied)) {
			t.Errorf("job %d came in place %d, or with another body", c.job.ID, applied)
		}
		applied++
	})
	var c change
	for c.job.ID = range uint64(changes) {
		c.body = body(c.job.ID)
		pipeline.add(&c)
		clear(c.body) // as the log reuses its buffer
	}
	if pipeline.finish(); applied != changes {
		t.Errorf("%d of %d changes were applied", applied, changes)
	}
}
