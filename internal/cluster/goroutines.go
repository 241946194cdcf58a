package cluster

import (
	"context"
	"sync"
	"time"
)

// A Scheduler lets a simulation run one goroutine at a time, in an order that it
// can repeat. The node calls Suspend before a goroutine blocks or is started, and
// that goroutine calls resume before it does anything more.
//
// For this to work, no result may depend on which case a select chooses.
type Scheduler interface {
	Suspend() (resume func())
}

// goScheduler leaves the order to the Go runtime.
type goScheduler struct{}

func (goScheduler) Suspend() func() { return func() {} }

// goroutines is how the parts of a node start work and wait, so that a Scheduler sees all of it.
type goroutines struct {
	scheduler Scheduler
	workers   sync.WaitGroup
	stop      context.CancelCauseFunc // ends the node's run
}

// block runs a function that waits for another goroutine or for a timer.
func (g *goroutines) block(wait func()) {
	defer g.scheduler.Suspend()()
	wait()
}

// start runs work on a new goroutine.
func (g *goroutines) start(group *sync.WaitGroup, work func()) {
	resume := g.scheduler.Suspend()
	group.Go(func() {
		resume()
		work()
	})
}

// spawn starts work that Run waits for. An error from it stops the node.
func (g *goroutines) spawn(work func() error) {
	g.start(&g.workers, func() {
		if err := work(); err != nil {
			g.stop(err)
		}
	})
}

// sleep waits, and reports whether the context is still live.
func (g *goroutines) sleep(ctx context.Context, d time.Duration) bool {
	g.block(func() { sleep(ctx, d) })
	return ctx.Err() == nil
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// A signal wakes a goroutine that has work waiting.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// await waits for a signal or for a timer, which may be nil, and reports whether
// the context is still live. It clears the signal, so the caller must then look
// for all work that has arrived.
func (g *goroutines) await(ctx context.Context, s signal, timer <-chan time.Time) bool {
	g.block(func() {
		select {
		case <-ctx.Done():
		case <-s:
		case <-timer:
		}
	})
	select {
	case <-s:
	default:
	}
	return ctx.Err() == nil
}
