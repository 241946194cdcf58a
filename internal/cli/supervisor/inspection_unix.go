//go:build unix

package supervisor

import (
	"slices"
	"sync"
)

// An inspection matches a reading's connections with the workers' sockets.
type inspection struct {
	*reading
	sockets func() func(group int) []socket // read at the first use
}

func newInspection(r *reading) inspection { return inspection{r, sync.OnceValue(readSockets)} }

func (in inspection) hasSocket(p *process, matches func(socket) bool) bool {
	return slices.ContainsFunc(in.sockets()(p.pid()), matches)
}

// seemsBusy may miss a job, so it is enough only to choose who gets SIGTERM.
func (in inspection) seemsBusy(p *process) bool {
	return len(in.holders) > 0 && in.hasSocket(p, func(s socket) bool { return in.holders[s.address.Port()] })
}

func (in inspection) trace(p *process) {
	if !p.traced && in.census != nil && len(in.census.reserving) > 0 {
		p.traced = in.hasSocket(p, func(s socket) bool { return !s.shared && in.census.reserving[s.address] })
	}
}

// provesIdle is false in any doubt: a job of any client may be that of a worker which is not traced.
func (in inspection) provesIdle(p *process) bool {
	return in.census != nil && (!in.census.anyHeld || p.traced && !in.seemsBusy(p))
}
