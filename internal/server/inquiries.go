package server

import (
	"context"
	"slices"
	"time"

	"beanpole/internal/engine"
	"beanpole/tube"
)

const (
	// hungUpPatience lets a scan answer a client that has only closed its sending side, as
	// netcat does. The server cannot tell that from one that has left.
	hungUpPatience = 2 * tube.Second
	// lastInquiries is how long a handover or a stop waits for those under way.
	lastInquiries = time.Second

	// About what an inquiry holds while it waits, and while it runs.
	waitingBytes, runningBytes = 8 << 10, 2 << 20
)

// atOnce is how many inquiries of each extent may run. With one scan, a processor is left to
// the loop. Erasures must keep their order.
var atOnce = [engine.Extents]int{engine.Lookup: 2, engine.Scan: 1, engine.Erasure: 1}

// inquiries runs the engine's reads of the history on other goroutines, each extent in the order
// of its commands. A connection has one at most, and runs no command meanwhile.
type inquiries struct {
	server  *Server
	waiting [engine.Extents][]*inquiry
	running []*inquiry
	count   int // of both
}

type inquiry struct {
	*engine.Inquiry
	asked tube.Time
	// The jobs that have just ended are on their way into the history until so many rescues have.
	rescues uint64

	cancel context.CancelFunc
	done   chan struct{}
}

func (all *inquiries) add(q *engine.Inquiry) {
	rescues, _ := all.server.engine.Bodies().Rescues()
	all.waiting[q.Extent] = append(all.waiting[q.Extent], &inquiry{Inquiry: q, asked: all.server.now, rescues: rescues})
	all.count++
}

func (all *inquiries) memory() int64 {
	return int64(all.count)*waitingBytes + int64(len(all.running))*runningBytes
}

// answer gives the replies of those that have ended.
func (all *inquiries) answer() {
	for i := 0; i < len(all.running); {
		select {
		case <-all.running[i].done:
			all.finish(i)
		default:
			i++
		}
	}
}

func (all *inquiries) finish(i int) {
	q := all.running[i]
	all.running, all.count = slices.Delete(all.running, i, i+1), all.count-1
	q.cancel()
	q.Finish()
}

// tend ends a pass. It begins those whose turn has come, cancels those that nobody waits for,
// and returns when it should next be called.
func (all *inquiries) tend() (next tube.Time) {
	if next = tube.Never; all.count == 0 {
		return next
	}
	_, rescued := all.server.engine.Bodies().Rescues()
	all.begin(func(q *inquiry) bool { return q.rescues <= rescued })
	for _, q := range all.running {
		if at := q.endsAt(); at <= all.server.now {
			q.cancel()
		} else {
			next = min(next, at)
		}
	}
	return next
}

func (q *inquiry) endsAt() tube.Time {
	switch {
	case q.Extent == engine.Erasure:
		return tube.Never
	case !q.Wanted():
		return 0
	case q.Extent == engine.Scan && q.HungUp():
		return q.asked + hungUpPatience
	}
	return tube.Never
}

func (all *inquiries) begin(mayBegin func(*inquiry) bool) {
	free := atOnce
	for _, q := range all.running {
		free[q.Extent]--
	}
	for extent := range all.waiting {
		for queue := &all.waiting[extent]; free[extent] > 0 && len(*queue) > 0 && mayBegin((*queue)[0]); free[extent]-- {
			q := (*queue)[0]
			(*queue)[0], *queue = nil, (*queue)[1:]
			all.run(q)
		}
	}
}

func (all *inquiries) run(q *inquiry) {
	ctx, cancel := context.WithCancel(context.Background())
	q.cancel, q.done = cancel, make(chan struct{})
	all.running = append(all.running, q)
	go func() {
		q.Run(ctx)
		close(q.done)
		all.server.Wake()
	}()
}

// endAll answers every inquiry while the loop waits. Those that outlast the context are cancelled.
func (all *inquiries) endAll(patience context.Context) {
	all.server.engine.RecordLateEvents()
	for all.count > 0 {
		all.begin(func(*inquiry) bool { return true })
		q := all.running[0]
		select {
		case <-q.done:
		case <-patience.Done():
			q.cancel()
			<-q.done
		}
		all.finish(0)
	}
}
