package simulation_test

import (
	"context"
	"sync"
	"time"

	"beanpole/internal/config/rules"
)

// A crowd is the clients, and whatever else runs beside them, that end together.
type crowd struct {
	w       *world
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (w *world) newCrowd() *crowd {
	ctx, cancel := context.WithCancel(w.t.Context())
	return &crowd{w: w, ctx: ctx, cancel: cancel}
}

func (c *crowd) spawn(f func()) { c.w.spawn(&c.running, f) }

// add starts a client for each tube.
func (c *crowd) add(round func(*connection) bool, tubes ...string) {
	for _, tube := range tubes {
		c.spawn(func() { c.w.runClient(c.ctx, tube, round) })
	}
}

// keepReloading goes round the sets of rules from the second on, and returns its count of reloads.
func (c *crowd) keepReloading(sets []rules.Set, longestPause time.Duration) (reloads *int) {
	reloads = new(int)
	c.spawn(func() {
		for ; c.ctx.Err() == nil; *reloads++ {
			c.w.sleep(c.w.upTo(longestPause))
			c.w.reload(sets[(*reloads+1)%len(sets)])
		}
	})
	return reloads
}

// stop returns once all have ended.
func (c *crowd) stop() {
	c.cancel()
	c.w.block(c.running.Wait)
}
