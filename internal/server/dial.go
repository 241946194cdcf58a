package server

import (
	"net"
	"sync/atomic"

	"beanpole/internal/config/access"
)

// A Dialed is a connection to the server from within the process. Beside the replies, it
// learns what the protocol has no words for.
type Dialed struct {
	net.Conn
	refusal atomic.Pointer[Refusal]
}

// LastRefusal returns why the server last refused a command of this connection, or nil.
// It is known before that command's reply can be read.
func (d *Dialed) LastRefusal() *Refusal { return d.refusal.Load() }

// Dial returns a connection that acts for a caller, to whom no access rule applies.
func (s *Server) Dial(caller access.Peer) (*Dialed, error) {
	caller.Inside = true
	near, far := net.Pipe()
	dialed := &Dialed{Conn: near}
	attach := func() {
		id := s.lastConn + 1
		s.transport.Attach(far, caller)
		if c := s.conns[id]; c != nil { // unless it was turned away
			c.dialed = dialed
		}
	}
	if !s.transport.Post(attach) {
		return nil, ErrStopped
	}
	return dialed, nil
}

// tell passes a refusal to a client within the process. The connection may be nil.
func (c *conn) tell(why Refusal) {
	if c != nil && c.dialed != nil {
		c.dialed.refusal.Store(new(why)) // a copy, so that other clients' refusals allocate nothing
	}
}
