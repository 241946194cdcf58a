package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/journal"
	"beanpole/tube"
)

// Machine returns the server as a cluster's node drives it. Serve must be
// running for as long as it is used.
func (s *Server) Machine() cluster.Machine { return machine{s} }

type machine struct{ *Server }

func (m machine) Now() int64 { return int64(m.clusterTime()) }

func (m machine) Level() int { return 1 }

func (m machine) Observe(status cluster.Status) { m.mailbox.post(func() { m.observe(status) }) }

func (m machine) Apply(entries []cluster.Entry) error {
	var err error
	stopped := m.onLoop(func() {
		for i := 0; i < len(entries) && err == nil; i++ {
			if err = m.apply(entries[i]); err != nil {
				err = fmt.Errorf("entry %d: %w", entries[i].Index, err)
			}
		}
		m.keepUp()
	})
	return errors.Join(stopped, err)
}

// keepUp sees to it that this node would not stamp a time that has passed.
func (s *Server) keepUp() {
	if behind := s.scheduler.Now() - s.clusterTime(); behind > 0 {
		s.replica.ahead.Add(int64(behind))
	}
}

func (s *Server) onLoop(f func()) error { return s.call(context.Background(), f) }

// Leave closes a node's clients for good, and waits until the cluster has freed
// their jobs or the context ends.
func (s *Server) Leave(ctx context.Context) {
	for left := false; ; {
		err := s.call(ctx, func() {
			r := s.replica
			if !r.leaving {
				r.leaving = true
				s.resign("this node is stopping")
			}
			o := r.origins[r.status.ID]
			if left = o == nil || o.session == 0 || r.status.CutOff; !left {
				r.Propose(appendNumbers(nil, entryEvict, r.status.ID, o.epoch))
			}
		})
		if err != nil || left {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Digest returns a hash of the queue's state, which is the same on all nodes
// that have applied the same entries. It reads every job.
func (s *Server) Digest() (hash uint64, err error) {
	err = s.onLoop(func() { hash = s.scheduler.Digest() })
	return hash, err
}

// Seed writes a single server's log as a cluster's first snapshot.
func Seed(ctx context.Context, from journal.Config, w io.Writer) error {
	return offline(ctx, func(s *Server) error {
		now := s.clock.read()
		log, scheduler, err := journal.Open(ctx, from, now, tube.Config{})
		if err != nil {
			return err
		}
		if err := errors.Join(log.Close(), s.onLoop(func() { s.scheduler = scheduler })); err != nil {
			return err
		}
		write, err := s.Machine().Snapshot()
		if err != nil {
			return err
		}
		return write(w)
	})
}

// Export writes what replay gives to a machine as a single server's log, in an
// empty directory.
func Export(ctx context.Context, replay func(cluster.Machine) error, to journal.Config) error {
	return offline(ctx, func(s *Server) error {
		if err := replay(s.Machine()); err != nil {
			return err
		}
		now := s.clock.read()
		log, _, err := journal.Open(ctx, to, now, tube.Config{})
		if err != nil {
			return err
		}
		return errors.Join(s.onLoop(func() { s.scheduler.Record(log) }), log.Close())
	})
}

type nowhere struct{}

func (nowhere) Propose([]byte) {}

// offline lends a node that has neither clients nor peers.
func offline(ctx context.Context, use func(*Server) error) error {
	s, err := New(ctx, Config{Portable: true, Cluster: nowhere{}, Log: zerolog.Nop()})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	err = use(s)
	stop()
	return errors.Join(err, <-served)
}
