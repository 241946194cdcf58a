package server

import (
	"net/netip"

	"beanpole/protocol"
	"beanpole/tube"
)

const (
	// maxUnsent is how far a client may fall behind in reading before its
	// commands have to wait.
	maxUnsent = 64 << 10
	// maxBacklog is how much input that cannot run yet is read ahead.
	maxBacklog = 64 << 10
)

// A link is a connection as its transport offers it. No method blocks.
type link interface {
	// write takes as many bytes as it can.
	write(p []byte) (int, error)
	// want says which events the connection is waiting for.
	want(read, write bool)
	close()
}

// A conn is one connection. While idle it holds no buffer.
type conn struct {
	id     uint64
	link   link
	peer   netip.AddrPort // zero on a unix socket, and within the process
	opened tube.Time
	client *tube.Client // nil once it has run its last command
	parser protocol.Parser

	in  input
	out output

	budget int    // commands left in this turn
	sweep  *sweep // the command under way, if it takes many turns

	blocked bool // in a reserve
	stalled bool // the last turn ended for another reason than want of input
	hungUp  bool // the peer has closed its side
	drained bool // and all that it sent has been read
	closed  bool

	touched, runnable bool // listed in the server's slices of these names
}

// accept adds a connection, or returns nil if there are too many.
func (s *Server) accept(l link, peer netip.AddrPort) *conn {
	if limit := s.config.MaxConnections; limit > 0 && len(s.conns) >= limit {
		s.refusals.Warn().Int("limit", limit).Msg("closing new connections: too many are open")
		return nil
	}
	s.tick()
	s.lastConn++
	c := &conn{id: s.lastConn, link: l, peer: peer, opened: s.scheduler.Now(), client: s.scheduler.Connect(s.lastConn)}
	c.parser.MaxJobSize = uint32(s.config.MaxJobSize)
	s.conns[c.id] = c
	if e := s.log.Debug(); e.Enabled() {
		e.Uint64("conn", c.id).Str("peer", c.address()).Msg("connection opened")
	}
	return c
}

func (c *conn) address() string {
	if !c.peer.IsValid() {
		return "local"
	}
	return c.peer.String()
}

// receive gives a connection a turn, with any new input. It keeps no hold on data.
func (s *Server) receive(c *conn, data []byte) {
	if c.client == nil {
		return
	}
	s.touch(c)
	s.tick()
	if len(c.in.unused()) == 0 {
		used := s.run(c, data)
		c.in.add(&s.buffers, data[used:], &c.parser)
	} else {
		c.in.add(&s.buffers, data, &c.parser)
		c.in.used += s.run(c, c.in.unused())
	}
}

// run executes commands until the input or the turn ends.
func (s *Server) run(c *conn, in []byte) (used int) {
	for c.budget = slice; c.client != nil && !c.blocked && c.budget > 0 && c.out.len() < maxUnsent; c.budget-- {
		if c.sweep != nil {
			s.continueSweep(c)
			continue
		}
		n, ok := c.parser.Next(in[used:], &s.command)
		if used += n; !ok {
			if c.stalled = false; c.drained {
				s.finish(c)
			}
			return used
		}
		s.execute(c, &s.command)
		s.command = protocol.Command{} // lest it keep a large input alive
	}
	c.stalled = true
	return used
}

// hangUp notes that the peer has closed its side. It may still be reading, but
// must not be kept waiting for a job.
func (s *Server) hangUp(c *conn) {
	c.hungUp = true
	if c.blocked {
		s.scheduler.Interrupt(c.client)
	}
}

// finish ends a connection's part in the queue. It closes once its replies are out.
func (s *Server) finish(c *conn) {
	if client := c.client; client != nil {
		c.client = nil
		s.scheduler.Disconnect(client)
	}
}

// drop closes a connection at once.
func (s *Server) drop(c *conn) {
	if c.closed {
		return
	}
	s.finish(c)
	c.closed = true
	c.link.close()
	c.in.release(&s.buffers)
	c.out.release(&s.buffers)
	delete(s.conns, c.id)
	s.log.Debug().Uint64("conn", c.id).Msg("connection closed")
}

// touch has a connection flushed at the end of the pass.
func (s *Server) touch(c *conn) {
	if !c.touched {
		c.touched = true
		s.touched = append(s.touched, c)
	}
}

// flush sends what it can, and decides what the connection waits for next.
func (s *Server) flush(c *conn) error {
	if c.closed {
		return nil
	}
	if err := c.out.send(&s.buffers, c.link); err != nil {
		return err
	}
	unsent, backlog := c.out.len(), len(c.in.unused())
	if c.client == nil && unsent == 0 {
		s.drop(c)
		return nil
	}
	if backlog == 0 {
		c.in.release(&s.buffers)
	}

	if c.stalled && backlog == 0 && !c.drained && c.sweep == nil {
		c.stalled = false // there is nothing to go on with
	}
	if c.stalled && c.client != nil && !c.blocked && unsent < maxUnsent && !c.runnable {
		c.runnable = true
		s.runnable = append(s.runnable, c)
	}
	c.link.want(c.client != nil && !c.drained && (!c.stalled || backlog < maxBacklog), unsent > 0)
	return nil
}
