package server

import (
	"context"
	"errors"
	"net"
	"time"

	"beanpole/internal/cluster/replica"
	"beanpole/internal/engine"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/history"
	"beanpole/internal/storage/journal"
	"beanpole/protocol"
	"beanpole/tube"
)

// ErrStopped is the answer of a server that no longer serves.
var ErrStopped = errors.New("the server has stopped")

// An Overview is the state of the whole server at one moment.
type Overview struct {
	Version  string
	Uptime   time.Duration
	Stopping bool // it hands out no more jobs, and waits for its workers

	// Puts are refused while either drain mode is on.
	Draining, ClusterDraining bool

	MaxJobSize int
	Memory     int64             // held by jobs and buffers
	MaxMemory  int64             // zero for no limit
	DiskFree   *int64            // nil without a data directory, or if the system does not tell
	Refusals   map[string]uint64 // counts, by cause

	LastID       uint64 // no job has had a higher one
	Stats        tube.Stats
	Waits, Works tube.Histogram
	Commands     map[string]uint64 // counts, by verb
	Log          *journal.Stats    // nil without a log
	Bodies       *bodies.Stats     // nil without a data directory
	Node         *replica.Status   // nil outside a cluster
	Schedules    []engine.Schedule
	History      history.Stats
}

// A Tube is the state of one tube.
type Tube struct {
	Name string
	tube.TubeStats
	Oldest       tube.Time // the longest that any ready job has been so
	KeepFinished tube.Time // also where it comes from another tube's policy

	Pools []string     // that it is a member of
	Pool  *engine.Pool // nil unless it is one
}

// call runs f on the loop, and waits for it. If the context ends first, f may
// still run later.
func (s *Server) call(ctx context.Context, f func()) error {
	done := make(chan struct{})
	if !s.transport.Post(func() { f(); close(done) }) {
		return ErrStopped
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Overview returns the server's counters. Unlike a command, it changes none.
func (s *Server) Overview(ctx context.Context) (*Overview, error) {
	o := &Overview{Version: s.config.Version, MaxJobSize: s.config.MaxJobSize, Commands: map[string]uint64{}}
	err := s.call(ctx, func() {
		o.Uptime = s.uptime()
		o.Draining, o.Memory, o.Stats = s.draining, s.memory.shown(), s.engine.Queue().Stats()
		o.ClusterDraining, o.Stopping = s.engine.ClusterDrains(), s.grace != nil
		o.LastID = s.engine.Queue().LastID()
		o.Waits, o.Works = s.engine.Queue().Times()
		o.MaxMemory, o.Refusals = s.config.MaxMemory, s.refusals.byName()
		o.Schedules, o.History = s.engine.Schedules(), s.historyStats()
		if o.Log, o.Node = s.journalStats(), s.nodeStatus(); o.Log != nil || o.Node != nil {
			o.Bodies = new(s.engine.Bodies().Stats())
		}
		for verb := range protocol.Verbs() {
			if engine.Knows(uint64(verb)) { // the others never reach it
				o.Commands[verb.String()] = s.engine.Count(verb)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if s.config.DiskFree != nil { // not on the loop, since a disk may be slow to answer
		if free, err := s.config.DiskFree(); err == nil {
			o.DiskFree = &free
		}
	}
	return o, nil
}

// Tubes visits every known tube, in no particular order, on the caller's goroutine.
// The loop copies them a slice at a time.
func (s *Server) Tubes(ctx context.Context, visit func(*Tube)) error {
	var batch []Tube
	add := func(name string, stats tube.TubeStats) {
		if s.knows(name) {
			batch = append(batch, s.tubeNow(name, stats))
		}
	}
	for next := 0; ; batch = batch[:0] {
		if err := s.call(ctx, func() { next = s.engine.Queue().VisitTubes(next, turnLength, add) }); err != nil {
			return err
		}
		for i := range batch {
			visit(&batch[i])
		}
		if next == 0 {
			return nil
		}
	}
}

// Tube returns one tube, or nil if it is not known.
func (s *Server) Tube(ctx context.Context, name string) (*Tube, error) {
	var found *Tube
	err := s.call(ctx, func() {
		if stats, ok := s.engine.Queue().LastingStats(name); ok && s.knows(name) {
			found = new(s.tubeNow(name, stats))
		}
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Rules returns what applies to a tube, whether or not it exists. The policy may be nil.
func (s *Server) Rules(ctx context.Context, name string) (_ *tube.Policy, keepFinished tube.Time, _ error) {
	var policy *tube.Policy
	var keep tube.Time
	if err := s.call(ctx, func() { policy, keep = s.engine.Queue().Policy(name), s.engine.Queue().KeepFinished(name) }); err != nil {
		return nil, 0, err
	}
	return policy, keep, nil
}

// Workers counts the workers, a slice of the connections at a time.
func (s *Server) Workers(ctx context.Context) (engine.WorkerCounts, error) {
	var counts engine.WorkerCounts
	for next := uint64(0); ; {
		if err := s.call(ctx, func() { next = s.engine.CountWorkers(&counts, next, turnLength) }); err != nil {
			return engine.WorkerCounts{}, err
		}
		if next == 0 {
			return counts, nil
		}
	}
}

// Addresses returns where the server listens for clients.
func (s *Server) Addresses() []net.Addr {
	addresses := make([]net.Addr, len(s.config.Listeners))
	for i, l := range s.config.Listeners {
		addresses[i] = l.Addr()
	}
	return addresses
}

// knows goes by the present, since the queue's own clock stands still while a cluster is idle.
func (s *Server) knows(name string) bool { return s.engine.Queue().Known(name, s.driver.queueTime()) }

// tubeNow brings a tube's times up to the present.
func (s *Server) tubeNow(name string, stats tube.TubeStats) Tube {
	queue := s.engine.Queue()
	t := Tube{Name: name, TubeStats: stats, KeepFinished: queue.KeepFinished(name)}
	t.Pool, t.Pools = s.engine.Pools(name)
	idle := max(0, s.driver.queueTime()-queue.Now())
	if t.PauseLeft = max(0, t.PauseLeft-idle); t.Jobs.ByState[tube.Ready] > 0 {
		t.Waited += idle
		t.Oldest = queue.OldestWait(name) + idle
	}
	return t
}
