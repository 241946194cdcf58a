// Package server joins the protocol, the scheduler and the journal in one
// event loop. A put goes from a transport (epoll_linux.go, stream.go) through
// conn.go and dispatch.go to commands.go, and its reply waits in loop.go for the
// journal. replica.go tells what is different in a cluster.
package server

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/access"
	"beanpole/internal/host"
	"beanpole/internal/journal"
	"beanpole/internal/logging"
	"beanpole/protocol"
	"beanpole/tube"
)

// Config describes a server. Only MaxJobSize and Log are required.
type Config struct {
	// Listeners belong to the server from New on.
	Listeners []net.Listener
	// Portable chooses the net.Conn transport even where there is epoll.
	Portable bool

	MaxJobSize     int
	MaxConnections int   // zero for no limit
	MaxMemory      int64 // likewise

	// Journal has no Dir if jobs are kept in memory only. The server sets its
	// Background and Log.
	Journal journal.Config

	// Cluster makes the server a node of one, whose log takes the journal's place.
	Cluster Proposer

	Rules Rules

	Version string
	Log     zerolog.Logger
	// StallTimeout is how long a connection may hold a buffer that a put needs,
	// and HandshakeTimeout how long a TLS handshake may take. Zero means 10 seconds.
	StallTimeout, HandshakeTimeout time.Duration
	// Now stands in for time.Now.
	Now func() time.Time
	// Memory is told, once a pass, how many bytes the jobs and buffers take up.
	Memory func(held int64)
}

// A Server is a work queue. Its exported methods are safe for concurrent use;
// all else belongs to the goroutine that runs Serve.
type Server struct {
	config   Config
	log      zerolog.Logger
	tracing  bool           // its level, which costs too much to ask for each command
	troubles zerolog.Logger // rate-limited
	refusals refusals
	clock    clock
	now      tube.Time // as last read
	skew     tube.Time // the wall clock less that
	poller   poller
	mailbox  mailbox
	streams  streams

	scheduler *tube.Scheduler
	journal   *journal.Journal // nil without a log
	replica   *replica         // nil outside a cluster
	timetable timetable
	access    []access.Rule
	maxTubes  int // a test has no time for the real number

	links    map[uint64]*conn // those that are open here, by their own id
	conns    map[uint64]*conn // those that are in the queue, by their client's
	lastConn uint64
	touched  []*conn // to be flushed at the end of this pass
	runnable []*conn // to get a turn in the next pass, with no new input
	running  []*conn // those of this pass
	buffers  buffers
	produced int       // towards maxProduced
	lastTurn tube.Time // of any connection, or entry

	crowded  bool // a put wanted memory since the last relief
	relieved tube.Time

	command  protocol.Command
	document protocol.Document

	draining, stopping bool

	id       string
	host     host.Machine
	commands [256]uint64 // counts, by verb
}

// New replays the log, if there is one, and returns a server ready to Serve.
// Cancelling the context ends a replay.
func New(ctx context.Context, config Config) (*Server, error) {
	s := &Server{
		config:   config,
		log:      config.Log,
		tracing:  config.Log.GetLevel() == zerolog.TraceLevel,
		refusals: newRefusals(config.Log),
		access:   config.Rules.Access,
		troubles: logging.Limited(config.Log, 1),
		clock:    newClock(config.Now),
		streams:  streams{stopped: make(chan struct{})},
		maxTubes: maxTubes,
		links:    map[uint64]*conn{},
		conns:    map[uint64]*conn{},
		// PHP would turn an id that looks like a number into one.
		id:   "b" + strings.ToLower(rand.Text()[:15]),
		host: host.Describe(),
	}
	var err error
	if s.poller, err = newPoller(s); err != nil {
		return nil, err
	}
	s.mailbox.wake = s.poller.wake
	if err := s.openScheduler(ctx); err != nil {
		return nil, errors.Join(err, s.poller.close())
	}
	if s.replica == nil {
		s.setSchedules(config.Rules.Schedules, s.wallClock())
	}
	return s, nil
}

func (s *Server) openScheduler(ctx context.Context) (err error) {
	now := s.clock.read()
	if s.now = now; s.config.Cluster != nil {
		s.replica, s.scheduler = newReplica(s.config.Cluster), tube.New(0, tube.Config{Wake: s.endReserve})
		s.replica.ownRules = encodeRules(s.config.Rules)
		return nil
	}
	scheduling := tube.Config{Wake: s.endReserve, Policies: s.config.Rules.Policies}
	config := s.config.Journal
	if config.Dir == nil {
		s.scheduler = tube.New(now, scheduling)
		return nil
	}
	config.Log = s.log
	config.Background = func(run func()) {
		go func() {
			run()
			s.Wake()
		}()
	}
	s.journal, s.scheduler, err = journal.Open(ctx, config, now, scheduling)
	return err
}

// Recovered returns the number of jobs that the log held. It must be called
// before Serve.
func (s *Server) Recovered() int {
	stats := s.scheduler.Stats()
	return stats.Jobs.Total()
}

// Serve runs the event loop until the context ends or the log fails. Then it
// syncs the log, and closes the listeners and connections.
func (s *Server) Serve(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { s.mailbox.post(func() { s.stopping = true }) })()
	err := s.listen()
	for err == nil && !s.stopping {
		err = s.pass()
	}

	s.streams.stop()
	s.mailbox.close()
	// The scheduler is not told, or it would record the end of tubes and pauses
	// that the clients will want again after a restart.
	for _, c := range s.links {
		c.link.close()
	}
	if s.journal != nil {
		if closeErr := s.journal.Close(); err == nil {
			err = closeErr
		}
	}
	return errors.Join(err, s.poller.close())
}

func (s *Server) listen() error {
	for _, l := range s.config.Listeners {
		adopted, err := s.poller.listen(l)
		if err != nil {
			return err
		}
		if !adopted {
			s.streams.listen(s, l)
		}
	}
	return nil
}

// Wake makes the loop look at its clock.
func (s *Server) Wake() { s.mailbox.post(func() {}) }

// Drain turns the refusal of all puts on or off.
func (s *Server) Drain(on bool) { s.mailbox.post(func() { s.setDraining(on) }) }

func (s *Server) setDraining(on bool) {
	if on != s.draining {
		s.draining = on
		s.log.Info().Bool("draining", on).Msg("drain mode changed")
	}
}
