package server

import (
	"beanpole/internal/access"
	"beanpole/protocol"
)

// This file has the events of a connection's life. A single server acts on one
// at once; a node of a cluster submits it, and acts when it is applied.

// accept adds a connection, or returns nil and any last words for it.
func (s *Server) accept(l link, peer access.Peer) (c *conn, lastWords string) {
	switch {
	case s.closedToClients():
		return nil, ""
	case !peer.Inside && !s.hasRoomForConn(0):
		return nil, string(protocol.OutOfMemory) + protocol.CRLF
	}
	s.lastConn++
	c = &conn{id: s.lastConn, link: l, peer: peer}
	c.parser.MaxJobSize = uint32(s.config.MaxJobSize)
	s.links[c.id] = c
	if r, permit := s.replica, access.For(s.access, peer); r != nil {
		r.open = appendJSON(appendJSON(r.submit(c, inputConnect), peer), permit)
	} else {
		s.tick()
		s.connect(c, c.id, permit)
	}
	if e := s.log.Debug(); e.Enabled() {
		e.Uint64("conn", c.id).Stringer("peer", peer).Msg("connection opened")
	}
	return c, ""
}

func (s *Server) connect(c *conn, client uint64, permit *access.Permit) {
	c.opened, c.client = s.scheduler.Now(), s.scheduler.Connect(client)
	s.conns[client] = c
	if permit != nil {
		s.setPermit(c, permit)
	}
}

// reviewPermit follows a change of the access rules.
func (s *Server) reviewPermit(c *conn) {
	switch r, permit := s.replica, access.For(s.access, c.peer); {
	case c.finished:
	case r != nil:
		r.open = appendJSON(r.submit(c, inputPermit), permit)
	default:
		s.setPermit(c, permit)
	}
}

// takeStep has a sweep go on.
func (s *Server) takeStep(c *conn) {
	if r := s.replica; r != nil {
		r.open, c.barrier = r.submit(c, inputStep), true
	} else {
		s.continueSweep(c)
	}
}

// hangUp notes that the peer has closed its side. It may still be reading, but
// must not be kept waiting for a job.
func (s *Server) hangUp(c *conn) {
	switch r := s.replica; {
	case c.hungUp || c.finished:
	case r != nil:
		r.open = r.submit(c, inputHangUp)
	default:
		s.stopWaiting(c)
	}
	c.hungUp = true
}

func (s *Server) stopWaiting(c *conn) {
	c.impatient = true
	s.scheduler.Interrupt(c.client)
}

// finish takes no more commands from a connection. It closes once its replies are out.
func (s *Server) finish(c *conn) {
	switch r := s.replica; {
	case c.finished:
	case r != nil:
		r.open = r.submit(c, inputDisconnect)
	default:
		s.disconnect(c)
	}
	c.finished = true
}

func (s *Server) disconnect(c *conn) {
	client := c.client
	c.client, c.sweep = nil, nil
	s.scheduler.Disconnect(client)
	delete(s.conns, client.ID())
}

// drop closes a connection at once.
func (s *Server) drop(c *conn) {
	if c.closed {
		return
	}
	s.finish(c)
	c.closed, c.holdingSince = true, 0
	c.link.close()
	c.in.release(&s.buffers)
	c.out.release(&s.buffers)
	delete(s.links, c.id)
	s.log.Debug().Uint64("conn", c.id).Msg("connection closed")
}
