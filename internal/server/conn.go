package server

import (
	"beanpole/internal/config/access"
	"beanpole/internal/engine"
	"beanpole/internal/server/transport"
	"beanpole/internal/storage/bodies"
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

// A conn is one connection: its link's Receiver, and its session's Output. While
// idle it holds no buffer.
type conn struct {
	server  *Server
	id      uint64
	link    transport.Link
	session *engine.Session
	parser  protocol.Parser
	dialed  *Dialed // its other end, if that is within the process

	in    input
	out   output
	holds holds
	// holdingSince is when it last made progress, if it holds a buffer.
	holdingSince tube.Time
	pending      pending
	fetch        *bodies.Fetch // the bodies that its present command needs, if any
	delivery     *delivery     // nil unless a reply waits for one
	waits        bool          // it is in a wait
	addsTubes    bool          // its last command may create tubes, and memory is limited
	lastVerb     protocol.Verb // of its last command
	largePut     bool          // its last command was allow-large-put

	awaitsStep bool // it is in a queue of longWork
	stepped    bool // its present command has had a step

	stalled  bool // the last turn ended for another reason than want of input
	hungUp   bool // the peer has closed its side
	drained  bool // and all that it sent has been read
	finished bool // it has sent its last command
	closed   bool

	dirty, runnable bool // listed in the server's slices of these names
}

func (c *conn) peer() access.Peer { return c.session.Origin().Peer }

func (c *conn) submit(in engine.Input) {
	in.Session = c.session
	c.server.driver.submit(c, in)
}

// Receive gives the connection a turn, with any new input.
func (c *conn) Receive(data []byte, last bool) {
	c.drained = c.drained || last
	c.markDirty()
	if c.finished {
		return
	}
	s := c.server
	s.readClock()
	s.lastTurn = s.now
	if len(c.in.unused()) == 0 {
		used := c.takeTurn(data)
		c.in.add(&s.buffers, data[used:], &c.parser)
	} else {
		c.in.add(&s.buffers, data, &c.parser)
		c.in.used += c.takeTurn(c.in.unused())
		if c.in.used > 0 && cap(c.in.buf) >= minAdopted { // its body has been stored or refused
			c.in.shrink(&s.buffers)
		}
	}
	s.command = protocol.Command{} // it would keep a large input alive
	s.flushIfLarge()
}

func (c *conn) canRun() bool {
	return !c.finished && !c.session.Waiting() && c.out.len() < maxUnsent && c.pending.hasRoom() &&
		!c.fetch.Pending() && !c.waits && !c.awaitsStep && !c.session.Inquiring() && !c.server.grace.stops(c)
}

// takeTurn submits commands until the input or the turn ends.
func (c *conn) takeTurn(in []byte) (used int) {
	s := c.server
	for left := turnLength; left > 0 && c.canRun() && s.produced <= maxProduced; left-- {
		if c.session.Busy() {
			if !c.isDelivering() {
				s.longWork.add(c)
				break
			}
			c.deliver()
			continue
		}
		c.endDelivery()
		parser := c.parser
		n, ok := c.parser.Next(in[used:], &s.command)
		if !ok {
			used += n
			if s.refuseUpload(c) {
				continue
			}
			if c.stalled = false; c.drained {
				c.finish()
			}
			return used
		}
		effect := engine.EffectOf(&s.command)
		if !c.prepare(&s.command, effect) {
			c.parser = parser // the command is read again in a later turn
			break
		}
		used, c.holdingSince = used+n, 0
		c.submitCommand(&s.command, effect)
	}
	c.stalled = true
	return used
}

func (c *conn) submitCommand(cmd *protocol.Command, effect engine.Effect) {
	s := c.server
	if cmd.Foreign {
		s.refusals.add(c, forForeign).Msg("closing a connection that speaks HTTP or another protocol, or sends a PROXY header that --proxy-from does not allow")
		c.finish()
		return
	}
	cmd.Fault, c.lastVerb = s.admit(c, cmd, effect), cmd.Verb
	if s.tracing {
		c.trace(cmd)
	}
	quits := cmd.Fault == "" && effect == engine.Quits
	if cmd.Fault == "" && s.adopts(len(cmd.Body)) && c.in.giveAway(&s.buffers, cmd.Body) {
		s.engine.Bodies().Adopt(cmd.Body)
		defer s.engine.Bodies().Adopt(nil)
	}
	unsent := c.out.len()
	switch c.submit(engine.Input{Kind: engine.Command, Command: cmd}); {
	case quits:
		c.finish()
	case effect == engine.Stores && cmd.Fault == "" && s.journal != nil:
		c.holdForSync(cmd.Verb, unsent)
	}
}

// trace logs only what was parsed: a line that is no command may be a body.
func (c *conn) trace(cmd *protocol.Command) {
	e := c.server.log.Trace().Uint64("conn", c.id)
	if cmd.Verb != protocol.None {
		e.Stringer("command", cmd.Verb)
	}
	if cmd.ID != 0 {
		e.Uint64("job", cmd.ID)
	}
	if cmd.Tube != nil {
		e.Bytes("tube", cmd.Tube)
	}
	if cmd.Body != nil {
		e.Int("bytes", len(cmd.Body))
	}
	if cmd.Fault != "" {
		e.Str("refused", string(cmd.Fault))
	}
	e.Msg("command")
}

// reviewPermit follows a change of the access rules.
func (c *conn) reviewPermit() {
	if !(acceptor{c.server}).admitAddress(c.link, c.peer()) {
		c.evict()
	}
	if !c.finished {
		c.submit(engine.Input{Kind: engine.SetPermit, Permit: access.For(c.server.rules.Access, c.peer())})
	}
}

// HangUp notes that the peer has closed its side. It may still be reading, but
// must not be kept waiting for a job.
func (c *conn) HangUp() {
	if !c.hungUp && !c.finished {
		c.submit(engine.Input{Kind: engine.HangUp, UnsentFrom: c.server.flushedAt + 1})
	}
	c.hungUp = true
	c.limitDelivery()
	c.markDirty()
}

// finish takes no more commands from the connection. It closes once its replies are out.
func (c *conn) finish() {
	if c.postpone(); !c.finished {
		c.finished = true
		c.submit(engine.Input{Kind: engine.Disconnect})
	}
}

// Broken closes a connection that has failed.
func (c *conn) Broken() { c.close() }

// close ends the connection at once.
func (c *conn) close() {
	if c.closed {
		return
	}
	s := c.server
	c.finish()
	c.session.Detach()
	c.closed, c.holdingSince = true, 0
	c.link.Close()
	c.settleFetch()
	c.in.release(&s.buffers)
	c.out.release(&s.buffers)
	delete(s.conns, c.id)
	s.log.Debug().Uint64("conn", c.id).Msg("connection closed")
}
