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

// block runs a function that waits for another goroutine or for a timer.
func (n *Node) block(wait func()) {
	defer n.config.Scheduler.Suspend()()
	wait()
}

// start runs work on a new goroutine.
func (n *Node) start(group *sync.WaitGroup, work func()) {
	resume := n.config.Scheduler.Suspend()
	group.Go(func() {
		resume()
		work()
	})
}

// spawn starts work that Run waits for. An error from it stops the node.
func (n *Node) spawn(work func() error) {
	n.start(&n.workers, func() {
		if err := work(); err != nil {
			n.stop(err)
		}
	})
}

// sleep waits, and reports whether the context is still live.
func (n *Node) sleep(ctx context.Context, d time.Duration) bool {
	n.block(func() { sleep(ctx, d) })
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
func (n *Node) await(ctx context.Context, s signal, timer <-chan time.Time) bool {
	n.block(func() {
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
