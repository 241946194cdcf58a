package server

import (
	"beanpole/internal/access"
	"beanpole/protocol"
	"beanpole/tube"
)

const (
	// maxUnsent is how far a client may fall behind in reading before its
	// commands have to wait.
	maxUnsent = 64 << 10
	// maxBacklog is how much input that cannot run yet is read ahead.
	maxBacklog = 64 << 10
	// maxProduced is how many bytes of bodies and documents a pass gathers for
	// all its connections before it sends them.
	maxProduced = 4 << 20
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
	peer   access.Peer
	permit *access.Permit
	opened tube.Time
	client *tube.Client // nil once it has left the queue
	parser protocol.Parser

	in  input
	out output
	// holdingSince is when it last made progress, if it holds a buffer.
	holdingSince tube.Time

	budget int    // commands left in this turn
	sweep  *sweep // the command under way, if it takes many turns

	blocked  bool // in a reserve
	stalled  bool // the last turn ended for another reason than want of input
	hungUp   bool // the peer has closed its side
	drained  bool // and all that it sent has been read
	finished bool // it has sent its last command
	closed   bool

	touched, runnable bool // listed in the server's slices of these names
}

// turnAway is all that a connection over the limit is sent.
const turnAway = string(protocol.OutOfMemory) + protocol.CRLF

// accept adds a connection, or returns nil if there are too many.
func (s *Server) accept(l link, peer access.Peer) *conn {
	if !peer.Inside && !s.hasRoomForConn(0) {
		return nil
	}
	s.tick()
	s.open++
	s.lastConn++
	c := &conn{id: s.lastConn, link: l, peer: peer}
	c.parser.MaxJobSize = uint32(s.config.MaxJobSize)
	s.connect(c, access.For(s.access, peer))
	if e := s.log.Debug(); e.Enabled() {
		e.Uint64("conn", c.id).Stringer("peer", peer).Msg("connection opened")
	}
	return c
}

// connect and disconnect begin and end a connection's part in the queue.
func (s *Server) connect(c *conn, permit *access.Permit) {
	c.opened, c.client = s.scheduler.Now(), s.scheduler.Connect(c.id)
	s.conns[c.id] = c
	if permit != nil {
		s.setPermit(c, permit)
	}
}

func (s *Server) disconnect(c *conn) {
	client := c.client
	c.client, c.sweep = nil, nil
	s.scheduler.Disconnect(client)
}

// receive gives a connection a turn, with any new input. It keeps no hold on data.
func (s *Server) receive(c *conn, data []byte) {
	if c.finished {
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
	if s.produced > maxProduced {
		_ = s.settle() // the error is final, and the pass will meet it again
	}
}

func (c *conn) canRun() bool { return !c.finished && !c.blocked && c.out.len() < maxUnsent }

// run executes commands until the input or the turn ends.
func (s *Server) run(c *conn, in []byte) (used int) {
	for c.budget = slice; c.budget > 0 && c.canRun() && s.produced <= maxProduced; c.budget-- {
		if c.sweep != nil {
			s.continueSweep(c)
			continue
		}
		n, ok := c.parser.Next(in[used:], &s.command)
		if used += n; !ok {
			if s.refuseUpload(c) {
				continue
			}
			if c.stalled = false; c.drained {
				s.finish(c)
			}
			return used
		}
		c.holdingSince = 0
		s.take(c, &s.command)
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

// finish takes no more commands from a connection. It closes once its replies are out.
func (s *Server) finish(c *conn) {
	if !c.finished {
		c.finished = true
		s.disconnect(c)
	}
}

// drop closes a connection at once.
func (s *Server) drop(c *conn) {
	if c.closed {
		return
	}
	s.finish(c)
	c.closed, c.holdingSince = true, 0
	s.open--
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
	wasUnsent := c.out.len()
	if err := c.out.send(&s.buffers, c.link); err != nil {
		return err
	}
	unsent, backlog := c.out.len(), len(c.in.unused())
	if c.finished && unsent == 0 {
		s.drop(c)
		return nil
	}
	if backlog == 0 {
		c.in.release(&s.buffers)
	}
	switch {
	case backlog == 0 && unsent == 0:
		c.holdingSince = 0
	case c.holdingSince == 0 || unsent < wasUnsent:
		c.holdingSince, _ = s.clock.read()
	}

	if c.stalled && backlog == 0 && !c.drained && c.sweep == nil {
		c.stalled = false // there is nothing to go on with
	}
	if c.stalled && c.canRun() && !c.runnable {
		c.runnable = true
		s.runnable = append(s.runnable, c)
	}
	c.link.want(!c.finished && !c.drained && (!c.stalled || backlog < maxBacklog), unsent > 0)
	return nil
}
