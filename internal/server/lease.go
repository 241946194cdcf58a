package server

import (
	"context"
	"errors"
	"time"

	"beanpole/internal/server/memory"
)

// The reasons for which a lease cannot grow.
var (
	ErrMemoryFull = errors.New("the memory limit leaves no room")
	ErrMemoryBusy = errors.New("other requests hold the memory")
)

// Once leases hold 1/leasesShare of the limit, only those up to smallLease are granted.
// The rest of the limit is thus left to jobs, and a dashboard works beside large transfers.
const (
	leasesShare = 8
	smallLease  = 512 << 10
)

// leases is the sum of all Leases. It belongs to the loop.
type leases struct {
	bytes  int64
	shrunk chan struct{} // is closed and replaced when bytes falls
}

func newLeases() *leases { return &leases{shrunk: make(chan struct{})} }

// A Lease charges the server's account with memory that a goroutine beside the loop holds.
type Lease struct {
	server *Server
	bytes  int64 // only the loop uses it
	used   bool  // only the holder does
}

// NewLease returns an empty lease, which its holder must release.
func (s *Server) NewLease() *Lease { return &Lease{server: s} }

// Resize sets the lease's size, before the memory is allocated. If other leases are
// in the way, it waits for them up to the patience. A refusal leaves the size as it was.
func (l *Lease) Resize(ctx context.Context, bytes int64, patience time.Duration) error {
	l.used = true
	for timeout, last := time.After(patience), patience == 0; ; {
		var refusal error
		var shrunk <-chan struct{}
		if err := l.server.call(ctx, func() {
			b := &l.server.memory
			if refusal, shrunk = l.tryResize(bytes), b.leases.shrunk; errors.Is(refusal, ErrMemoryFull) || refusal != nil && last {
				b.refuse(nil, bytes, "refusing a request over HTTP")
			}
		}); err != nil {
			return err
		}
		if last || !errors.Is(refusal, ErrMemoryBusy) {
			return refusal
		}
		select {
		case <-shrunk:
		case <-timeout:
			last = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Release gives the memory back.
func (l *Lease) Release() {
	if l.used {
		l.server.transport.Post(func() { l.set(0) }) // a server that has stopped keeps no account
	}
}

func (l *Lease) tryResize(bytes int64) error {
	b := &l.server.memory
	if growth := bytes - l.bytes; growth > 0 && b.Limited() {
		room, others := b.Room(memory.Request), b.leases.bytes-l.bytes
		switch {
		case growth > room+others:
			return ErrMemoryFull
		case growth > room, bytes > smallLease && others >= l.server.config.MaxMemory/leasesShare:
			return ErrMemoryBusy
		}
	}
	l.set(bytes)
	return nil
}

func (l *Lease) set(bytes int64) {
	all := l.server.memory.leases
	if bytes < l.bytes {
		close(all.shrunk)
		all.shrunk = make(chan struct{})
	}
	all.bytes += bytes - l.bytes
	l.bytes = bytes
}
