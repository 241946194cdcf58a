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
	id     uint64 // on its own node
	link   link   // nil on the other nodes of a cluster
	node   string // in a cluster
	peer   access.Peer
	permit *access.Permit
	opened tube.Time
	client *tube.Client // nil before it joins the queue, and after it leaves
	parser protocol.Parser

	in  input
	out output
	// sending is the size of a write that the link has taken, but not finished.
	sending int
	// holdingSince is when it last made progress, if it holds a buffer.
	holdingSince tube.Time

	budget int    // commands left in this turn
	sweep  *sweep // the command under way, if it takes many turns

	// In a cluster: its inputs that have not been applied yet, and whether the
	// next must wait for them.
	pending, pendingBytes int
	barrier               bool

	blocked   bool // in a reserve
	impatient bool // its reserves no longer wait
	stalled   bool // the last turn ended for another reason than want of input
	hungUp    bool // the peer has closed its side
	drained   bool // and all that it sent has been read
	finished  bool // it has sent its last command
	closed    bool

	touched, runnable bool // listed in the server's slices of these names
}

// receive gives a connection a turn, with any new input. It keeps no hold on data.
func (s *Server) receive(c *conn, data []byte) {
	if c.finished {
		return
	}
	s.touch(c)
	s.tick()
	s.lastTurn = s.now
	if len(c.in.unused()) == 0 {
		used := s.run(c, data)
		c.in.add(&s.buffers, data[used:], &c.parser)
	} else {
		c.in.add(&s.buffers, data, &c.parser)
		c.in.used += s.run(c, c.in.unused())
	}
	s.command = protocol.Command{} // lest it keep a large input alive
	if s.produced > maxProduced {
		_ = s.settle() // the error is final, and the pass will meet it again
	}
}

func (c *conn) canRun() bool {
	return !c.finished && !c.blocked && c.out.len() < maxUnsent &&
		!c.barrier && c.pending < maxPending && c.pendingBytes < maxPendingBytes
}

// run executes commands until the input or the turn ends.
func (s *Server) run(c *conn, in []byte) (used int) {
	for c.budget = slice; c.budget > 0 && c.canRun() && s.produced <= maxProduced; c.budget-- {
		if c.sweep != nil {
			s.takeStep(c)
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
	}
	c.stalled = true
	return used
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
	if c.finished && c.pending == 0 && unsent+c.sending == 0 {
		s.drop(c)
		return nil
	}
	if backlog == 0 {
		c.in.release(&s.buffers)
	}
	switch {
	case backlog == 0 && unsent+c.sending == 0:
		c.holdingSince = 0
	case c.holdingSince == 0 || unsent < wasUnsent:
		c.holdingSince = s.clock.read()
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
