package server

import (
	"context"
	"errors"
	"time"

	"beanpole/internal/engine"
	"beanpole/protocol"
)

// Leeway is what a stopping server allows its clients, so that they can move to
// another without an error. Its zero value allows nothing.
type Leeway struct {
	// Notice is the least time for which the server goes on, so that a load balancer
	// learns of the stop while the connections that it sends are still served.
	Notice time.Duration
	// Sequence is how long the closing server waits for a client that is between
	// commands that belong together.
	Sequence time.Duration
}

// A grace is the time before a stop. First the workers finish their jobs. Then the
// server closes: it takes no more commands, and answers those that are under way, so
// that no client is left in doubt of whether its put has run.
type grace struct {
	// awaited are the connections that may still hold a job.
	// One that is done stays done, so a pass looks only at the first.
	awaited []*conn
	closing bool
	over    chan struct{} // closed after both stages; nil from then on

	leeway        Leeway
	givesNotice   bool // the leeway's Notice is running
	endsSequences bool // its Sequence is running
}

// stops reports whether the connection may run no more commands.
func (g *grace) stops(c *conn) bool {
	return g != nil && g.closing && (!g.endsSequences || !leadsOn(c.lastVerb))
}

// leadsOn reports whether frameworks follow a command at once with another, whose failure
// would fail a dispatch or leave a failed job unrecorded. A new connection has None.
func leadsOn(verb protocol.Verb) bool {
	switch verb {
	case protocol.None, protocol.Use, protocol.Delete, protocol.StatsJob:
		return true
	default:
		return false
	}
}

// WindDown makes the server hand out no more jobs, while all other commands go on.
// The channel is closed once none of its own clients holds a job, and the server must
// then be stopped. WindDown may succeed only once.
func (s *Server) WindDown(ctx context.Context, leeway Leeway) (<-chan struct{}, error) {
	over := make(chan struct{})
	var refused error
	if err := s.call(ctx, func() { refused = s.beginGrace(leeway, over) }); err != nil {
		return nil, err
	}
	return over, refused
}

// Held returns how many jobs the server's own clients hold, and how many of the
// clients hold any.
func (s *Server) Held(ctx context.Context) (jobs, workers int, err error) {
	var count struct{ jobs, workers int }
	err = s.call(ctx, func() {
		for _, c := range s.conns {
			if held := c.session.Held(); held > 0 {
				count.jobs += held
				count.workers++
			}
		}
	})
	if err != nil {
		return 0, 0, err
	}
	return count.jobs, count.workers, nil
}

func (s *Server) beginGrace(leeway Leeway, over chan struct{}) error {
	if s.engine.Level() < engine.SecondLevel {
		return errors.New("the cluster has not formed yet, or has not reached feature level 2")
	}
	s.grace = &grace{awaited: s.connsInOrder(), over: over, leeway: leeway}
	s.setFor(leeway.Notice, &s.grace.givesNotice)
	for _, c := range s.grace.awaited {
		c.suspend()
	}
	return nil
}

// setFor sets a flag of the loop's, and clears it after a time.
func (s *Server) setFor(d time.Duration, flag *bool) {
	if *flag = d > 0; *flag {
		time.AfterFunc(d, func() { s.transport.Post(func() { *flag = false }) })
	}
}

// suspend has the connection given no more jobs. The engine must be at the second level.
func (c *conn) suspend() {
	if !c.finished {
		c.submit(engine.Input{Kind: engine.Suspend})
	}
}

// checkGrace follows the replies of a pass, so the last worker has had its answer.
func (s *Server) checkGrace() {
	g := s.grace
	if g == nil || g.over == nil {
		return
	}
	if !g.closing && !g.givesNotice && g.allAre((*conn).isDoneWithJobs) {
		g.closing = true
		s.setFor(g.leeway.Sequence, &g.endsSequences)
	}
	if g.closing && s.closeStopped() {
		close(g.over)
		g.over = nil
	}
}

// closeStopped reports whether all connections have stopped, and have their answers. While
// any may go on, it closes those that are done, whose clients would else wait in vain.
func (s *Server) closeStopped() (all bool) {
	g := s.grace
	all = true
	for _, c := range s.conns {
		if !g.stops(c) || !c.isAnswered() {
			all = false
		} else if g.endsSequences && c.out.len() == 0 {
			c.close()
		}
	}
	return all
}

// allAre stops awaiting the connections that are done, and reports whether all are.
func (g *grace) allAre(done func(*conn) bool) bool {
	for len(g.awaited) > 0 && done(g.awaited[0]) {
		g.awaited = g.awaited[1:]
	}
	return len(g.awaited) == 0
}

func (c *conn) isAnswered() bool { return c.pending.inputs == 0 && len(c.holds) == 0 }

// isDoneWithJobs reports whether the connection holds no job and can get none. On a
// node it can still get one until its Suspend has been applied.
func (c *conn) isDoneWithJobs() bool {
	return c.closed || c.session.Suspended() && c.session.Held() == 0
}
