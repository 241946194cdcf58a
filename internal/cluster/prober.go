package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"beanpole/internal/cluster/store"
)

// A prober asks other nodes for their reports.
type prober struct {
	caller     Caller
	timeout    time.Duration
	own        *atomic.Pointer[Report]
	goroutines *goroutines
}

func (pr *prober) probe(ctx context.Context, p Peer) Probe {
	ctx, cancel := context.WithTimeout(ctx, pr.timeout)
	defer cancel()
	answer, err := ask(ctx, pr.caller, p.Address, request{Op: opReport})
	switch {
	case err != nil && ctx.Err() == nil:
		return Probe{Peer: p, Problem: err.Error()}
	case err != nil || answer.Report == nil:
		return Probe{Peer: p, Problem: "no answer"}
	case isOutdated(answer.Report):
		return Probe{Peer: p, Problem: outdatedProblem, outdated: answer.Report.ID}
	}
	return Probe{Peer: p, Report: answer.Report}
}

// probeAll asks the peers at once. This node may be among them.
func (pr *prober) probeAll(ctx context.Context, peers []Peer) []Probe {
	all := make([]Probe, len(peers))
	var probes sync.WaitGroup
	for i, p := range peers {
		if own := pr.own.Load(); p.Name == own.Name {
			all[i] = Probe{Peer: p, Report: own}
		} else {
			pr.goroutines.start(&probes, func() { all[i] = pr.probe(ctx, p) })
		}
	}
	pr.goroutines.block(probes.Wait)
	return all
}

// A poll paces rounds of probes, so that one runs at a time with a pause after it.
type poll struct {
	running bool
	next    time.Time
}

// begin reports whether a round is due. If so, end must follow.
func (p *poll) begin() bool {
	if p.running || time.Now().Before(p.next) {
		return false
	}
	p.running = true
	return true
}

func (p *poll) end(pause time.Duration) { p.running, p.next = false, time.Now().Add(pause) }

func peersOf(r store.Roster) (peers []Peer) {
	for _, m := range r.Members {
		peers = append(peers, Peer{m.Name, m.Address})
	}
	return peers
}
