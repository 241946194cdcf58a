// Package server is the event loop that joins a transport, an engine, and either
// a journal or a replica. It owns the connections, their buffers and the limits
// on memory, and it knows of a command only what the engine's table says.
//
// A put arrives in conn.go, is admitted in admit.go, and goes to the engine through
// a driver (driver.go). Its reply waits in the connection's buffer until loop.go
// has committed the pass.
package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster/replica"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/internal/server/memory"
	"beanpole/internal/server/transport"
	"beanpole/internal/storage/history"
	"beanpole/internal/storage/journal"
	"beanpole/internal/sys/logging"
	"beanpole/protocol"
	"beanpole/tube"
)

// Config describes a server. Only MaxJobSize and Log are required.
type Config struct {
	// Listeners belong to the server from New on.
	Listeners []net.Listener
	// Portable chooses the net.Conn transport even where there is epoll.
	Portable bool
	// PrivateOnly closes plain connections from public addresses while there are no access rules.
	PrivateOnly bool
	// Proxies are the networks whose connections begin with a PROXY header.
	Proxies []netip.Prefix

	MaxJobSize     int
	MaxConnections int   // zero for no limit
	MaxMemory      int64 // likewise

	// History says where a server with a log keeps its history: Dir, Limit, Free and Margin.
	// Without a Dir, what the policies ask for is kept in up to HistoryMemory bytes.
	History       history.Options
	HistoryMemory int64

	// Journal has no Dir if jobs are kept in memory only. The server sets its
	// Background and Log.
	Journal journal.Config

	// DiskFree returns the free space beside the data directory. It is nil without one.
	DiskFree func() (int64, error)

	// Cluster makes the server a node of one, whose log takes the journal's place.
	Cluster Cluster
	// NodeMemory is charged to MaxMemory as well. It may be nil.
	NodeMemory NodeMemory

	Rules rules.Set

	// Takeover is nil unless the server carries on from a ExportState in this process.
	Takeover *Takeover
	// Controller is nil if the server is not a process of its own.
	Controller Controller

	Version string
	Log     zerolog.Logger
	// Memory is told, once a pass, how much memory is charged.
	Memory func(memory.Usage)

	// StallTimeout is how long a connection may hold a buffer that a put needs,
	// and HandshakeTimeout how long a TLS handshake or a PROXY header may take. Zero means 10 seconds.
	StallTimeout, HandshakeTimeout time.Duration

	// Now and Random stand in for time.Now and rand.Uint64.
	Now    func() time.Time
	Random func() uint64
}

// A Server is a work queue. Its exported methods are safe for concurrent use;
// all else belongs to the goroutine that runs Serve.
type Server struct {
	config   Config
	log      zerolog.Logger
	tracing  bool // the log's level, which costs too much to ask for each command
	refusals refusals
	notices  *notices
	id       string
	started  tube.Time

	clock  clock
	now    tube.Time // as last read
	skew   tube.Time // the wall clock less that
	wakeAt tube.Time // when the loop has work to do even without an event

	transport transport.Transport
	engine    *engine.Engine
	driver    driver
	journal   *journal.Journal // nil except in a single server with a log
	replica   *replica.Replica // nil outside a cluster
	stepJobs  int              // what a step of a sweep goes through
	keys      keyReader
	memory    budget
	buffers   buffers
	longWork  longWork
	rules     rules.Set

	store     atomic.Pointer[history.Store] // the engine's history; nil if it keeps none
	past      pastTubes
	history   keptHistory
	inquiries inquiries

	conns      map[uint64]*conn
	lastConn   uint64
	dirty      []*conn // to be flushed at the end of this pass
	runnable   []*conn // to get a turn in the next pass, with no new input
	running    []*conn // those of this pass
	waits      waits
	senders    map[*conn]struct{} // those with an unsent body from the disk
	deliveries deliveries
	holding    []*conn   // those with replies that wait for a sync
	synced     uint64    // the last sync that they have been told of
	produced   int       // bytes of replies since the last flush
	lastTurn   tube.Time // of any connection
	flushedAt  tube.Time // when replies were last sent, by the engine's clock

	command protocol.Command // the one being run
	reloads reloads

	draining, stopping bool
	streamsSuspended   bool   // before a handover
	grace              *grace // nil until WindDown
}

// New replays the log, if there is one, and returns a server ready to Serve.
// Cancelling the context ends a replay.
func New(ctx context.Context, config Config) (s *Server, err error) {
	s = &Server{
		config:   config,
		id:       newID(),
		log:      config.Log,
		tracing:  config.Log.GetLevel() == zerolog.TraceLevel,
		refusals: newRefusals(config.Log),
		clock:    newClock(config.Now),
		rules:    config.Rules,
		conns:    map[uint64]*conn{},
		senders:  map[*conn]struct{}{},
	}
	s.now, s.memory = s.clock.read(), newBudget(s)
	s.started, s.inquiries.server = s.now, s
	if s.transport, err = s.openTransport(); err != nil {
		return nil, err
	}
	if config.Cluster != nil {
		s.openEngine(engine.FirstLevel, 0)
		s.driver, s.stepJobs, s.notices.since = newClustered(s), replica.PerEntry, s.now
		s.openHistory()
		return s, nil
	}
	s.openEngine(engine.LatestLevel, s.now)
	s.driver, s.stepJobs = &standalone{s, s.engine}, engine.SweepStep
	if config.Takeover != nil {
		err = s.takeOver(ctx, config.Takeover)
	} else {
		err = s.recover(ctx)
	}
	if err != nil {
		s.closeHistory()
		return nil, errors.Join(err, s.transport.Close())
	}
	return s, nil
}

func (s *Server) openEngine(level engine.Level, now tube.Time) {
	s.engine = engine.New(newProcess(s), level, now)
	s.engine.SetAuditor(s.audit)
	s.notices = newNotices(s.log, &s.now)
	s.engine.SetNotify(s.notices.add)
	s.engine.SetLateDeletes(s.notices.addLateDelete)
}

func (s *Server) openTransport() (transport.Transport, error) {
	return transport.New(transport.Config{
		Parks:    s.config.Cluster != nil,
		Portable: s.config.Portable, Proxies: s.config.Proxies,
		HandshakeTimeout: s.config.HandshakeTimeout, Log: logging.Limited(s.log, 1),
	}, acceptor{s})
}

// Recovered returns the number of jobs that the log held. It must be called
// before Serve.
func (s *Server) Recovered() int {
	stats := s.engine.Queue().Stats()
	return stats.Jobs.Total()
}

// Serve runs the event loop until the context ends or the log fails. Then it
// syncs the log, and closes the listeners and connections.
func (s *Server) Serve(ctx context.Context) (err error) {
	defer context.AfterFunc(ctx, func() { s.transport.Post(func() { s.stopping = true }) })()
	for i := 0; i < len(s.config.Listeners) && err == nil; i++ {
		err = s.transport.Listen(s.config.Listeners[i])
	}
	for err == nil && !s.stopping {
		err = s.pass()
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastInquiries)
	defer cancel()
	if s.inquiries.endAll(patience); err == nil {
		err = s.syncAndFlush() // a producer that got no answer would put its job again
	}

	s.transport.Stop()
	s.engine.AuditUnfinished()
	s.notices.countBy(tube.Never)
	// The engine is not told, or it would record the end of tubes and pauses
	// that the clients will want again after a restart.
	for _, c := range s.conns {
		c.link.Close()
	}
	if s.journal != nil {
		err = cmp.Or(err, s.journal.Close())
	}
	s.closeHistory()
	return errors.Join(err, s.transport.Close())
}

// Wake makes the loop look at its clock.
func (s *Server) Wake() { s.transport.Post(func() {}) }

// Drain turns the refusal of all puts on or off.
func (s *Server) Drain(on bool) { s.transport.Post(func() { s.setDraining(on) }) }

func (s *Server) setDraining(on bool) {
	if on != s.draining {
		s.draining = on
		s.log.Info().Bool("draining", on).Msg("drain mode changed")
	}
}

// SetRules replaces the rules. Once it has returned nil, the access rules bind
// every command that is still to be read. After an error the old rules stay.
func (s *Server) SetRules(set rules.Set) error {
	var refused error
	if err := s.call(context.Background(), func() { refused = s.setRules(set) }); err != nil {
		return err
	}
	return refused
}

func (s *Server) setRules(set rules.Set) error {
	if err := s.driver.setRules(set); err != nil {
		return err
	}
	unrestricted := len(s.rules.Access)+len(set.Access) == 0
	if s.rules = set; !unrestricted {
		for _, c := range s.connsInOrder() {
			c.reviewPermit()
		}
	}
	return nil
}

// connsInOrder is for work whose order shows, so that a simulation can be repeated.
func (s *Server) connsInOrder() []*conn {
	return slices.SortedFunc(maps.Values(s.conns), func(a, b *conn) int { return cmp.Compare(a.id, b.id) })
}
