package memory

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// Garbage may reach minGarbage, or garbagePercent of the heap if that is more. See gcPercent.
	minGarbage     = 16 << 20
	garbagePercent = 4

	// runtimeBytes is what the runtime may take beside a limit and its share of
	// garbage. The program's own pages come on top of it.
	runtimeBytes = 24 << 20

	minChange = 4 << 20
	// releaseDelay is the wait before memory is returned to the system. It lets a
	// burst of deletes end, and bounds the cost of a queue that keeps filling and
	// emptying.
	releaseDelay = time.Second
)

// Usage is what an Account holds at one moment.
type Usage struct {
	Total int64
	// Log is the part of it that is for a node's log. That fills and empties all
	// the time, and is costly to scan, so the collector is not tuned to it.
	Log int64
}

// A Governor tunes the collector. It wakes only when the memory held changes.
//
// Left alone, Go lets garbage grow as large as the live heap, and takes minutes
// to return what is free. Jobs hold no pointers, so collecting is cheap however
// many there are, and can be done far sooner.
type Governor struct {
	limit   int64 // zero for none
	usage   atomic.Pointer[Usage]
	shrunk  atomic.Bool
	changed chan struct{}

	low, high int64 // the extremes since the last change; only Observe uses them
}

// Start runs a governor until the context ends. The limit is the most
// bytes that the process means to hold, or zero.
func Start(ctx context.Context, limit int64) *Governor {
	g := &Governor{limit: limit, changed: make(chan struct{}, 1), low: -2 * minChange}
	g.boundHeap(0) // nothing is observed while the log is read
	go g.run(ctx)
	return g
}

// Observe takes the bytes in use. It is cheap, and must be called from one goroutine.
func (g *Governor) Observe(usage Usage) {
	held := usage.Total - usage.Log
	g.low, g.high = min(g.low, held), max(g.high, held)
	change := max(minChange, g.high/16)
	if g.high-held > change {
		g.shrunk.Store(true)
	} else if held-g.low <= change {
		return
	}
	g.low, g.high = held, held
	g.usage.Store(new(usage))
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

func (g *Governor) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.changed:
		}
		usage := g.usage.Load()
		debug.SetGCPercent(gcPercent(usage.Total-usage.Log, scannable()))
		g.boundHeap(usage.Total)
		if g.shrunk.Load() {
			time.Sleep(releaseDelay)
			g.shrunk.Store(false)
			debug.FreeOSMemory()
		}
	}
}

// gcPercent returns the garbage to allow, in percent of the bytes held. Whoever allocates during a
// collection must help to scan, and the more so the less garbage is allowed. So with many tubes or
// groups, which do hold pointers, a small allowance would stall the loop.
func gcPercent(held, scannable int64) int {
	return int(min(100, max(garbagePercent, 100*max(minGarbage, scannable/2)/(held+1))))
}

// scannable returns the bytes of the heap that a collection must read.
func scannable() int64 {
	sample := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func (g *Governor) boundHeap(held int64) {
	if g.limit > 0 {
		// No collection would help against an overdraft.
		debug.SetMemoryLimit(max(g.limit+g.limit/5, held+held/16) + runtimeBytes)
	}
}
