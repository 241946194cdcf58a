package server

import (
	"context"
	"errors"

	"beanpole/internal/engine"
)

// A grace is the time before a stop. First the workers finish their jobs. Then the
// server closes: it takes no more commands, and answers those that are under way, so
// that no client is left in doubt of whether its put has run.
type grace struct {
	// awaited are the connections that the present stage may still have to wait for.
	// One that is done stays done, so a pass looks only at the first.
	awaited []*conn
	closing bool
	over    chan struct{} // closed after both stages; nil from then on
}

func (g *grace) isClosing() bool { return g != nil && g.closing }

// WindDown makes the server hand out no more jobs, while all other commands go on.
// The channel is closed once none of its own clients holds a job, and the server must
// then be stopped. WindDown may succeed only once.
func (s *Server) WindDown(ctx context.Context) (<-chan struct{}, error) {
	over := make(chan struct{})
	var refused error
	if err := s.call(ctx, func() { refused = s.beginGrace(over) }); err != nil {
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

func (s *Server) beginGrace(over chan struct{}) error {
	if s.engine.Level() < engine.SecondLevel {
		return errors.New("it needs feature level 2, so upgrade the other nodes")
	}
	s.grace = &grace{awaited: s.connsInOrder(), over: over}
	for _, c := range s.grace.awaited {
		c.suspend()
	}
	return nil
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
	if !g.closing && g.allAre((*conn).isDoneWithJobs) {
		g.closing, g.awaited = true, s.connsInOrder()
	}
	if g.closing && g.allAre((*conn).isAnswered) {
		close(g.over)
		g.over = nil
	}
}

// allAre stops awaiting the connections that are done, and reports whether all are.
func (g *grace) allAre(done func(*conn) bool) bool {
	for len(g.awaited) > 0 && done(g.awaited[0]) {
		g.awaited = g.awaited[1:]
	}
	return len(g.awaited) == 0
}

func (c *conn) isAnswered() bool { return c.closed || c.pending.inputs == 0 && len(c.holds) == 0 }

// isDoneWithJobs reports whether the connection holds no job and can get none. On a
// node it can still get one until its Suspend has been applied.
func (c *conn) isDoneWithJobs() bool {
	return c.closed || c.session.Suspended() && c.session.Held() == 0
}
