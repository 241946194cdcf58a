package server

import (
	"context"

	"beanpole/internal/engine"
)

// A grace is the time before a stop in which workers finish their jobs.
type grace struct {
	// awaited are the connections that may still hold a job. A suspended connection
	// gets no new one, so the list only shrinks.
	awaited []*conn
	over    chan struct{} // closed once nothing is awaited; nil after that
}

// WindDown makes the server hand out no more jobs, while all other commands go on.
// The channel is closed once none of its own clients holds a job. WindDown may be
// called only once.
func (s *Server) WindDown() <-chan struct{} {
	over := make(chan struct{})
	if !s.transport.Post(func() { s.beginGrace(over) }) {
		close(over)
	}
	return over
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

func (s *Server) beginGrace(over chan struct{}) {
	s.grace = &grace{over: over}
	if !s.canSuspend() {
		s.log.Warn().Msg("stopping without a grace: it needs feature level 2, so upgrade the other nodes")
		return
	}
	s.grace.awaited = s.connsInOrder()
	for _, c := range s.grace.awaited {
		c.suspend()
	}
}

func (s *Server) canSuspend() bool { return s.engine.Level() >= engine.SecondLevel }

// suspend has the connection given no more jobs, if the feature level allows that.
func (c *conn) suspend() {
	if !c.finished && c.server.canSuspend() {
		c.submit(engine.Input{Kind: engine.Suspend})
	}
}

// checkGrace follows the replies of a pass, so the last worker has had its answer.
func (s *Server) checkGrace() {
	g := s.grace
	if g == nil || g.over == nil {
		return
	}
	for len(g.awaited) > 0 && g.awaited[0].isDoneWithJobs() {
		g.awaited = g.awaited[1:]
	}
	if len(g.awaited) == 0 {
		close(g.over)
		g.over = nil
	}
}

// isDoneWithJobs reports whether the connection holds no job and can get none. On a
// node it can still get one until its Suspend has been applied.
func (c *conn) isDoneWithJobs() bool {
	return c.closed || c.session.Suspended() && c.session.Held() == 0
}
