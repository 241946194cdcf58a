package server

import (
	"beanpole/internal/config/access"
	"beanpole/internal/engine"
	"beanpole/internal/server/transport"
	"beanpole/protocol"
)

// extraStreams may go past the limit on connections, in order to be told of it.
const extraStreams = 4

// An acceptor is the server as its transport's Handler.
type acceptor struct{ server *Server }

func (a acceptor) AdmitStream() bool {
	return a.server.memory.admitStream() && a.hasRoomForConn(extraStreams)
}

func (a acceptor) HandshakeFailed(peer access.Peer, err error) {
	a.server.refusals.add(nil, forHandshake).Stringer("peer", peer).Err(err).Msg("a TLS handshake failed")
}

func (a acceptor) HeaderFailed(proxy access.Peer, err error) {
	a.server.refusals.add(nil, forHandshake).Stringer("peer", proxy).Err(err).Msg("closing a connection from a proxy")
}

func (a acceptor) Accept(link transport.Link, peer access.Peer) (transport.Receiver, string) {
	s := a.server
	switch {
	case s.replica != nil && !s.replica.TakesClients(), !a.admitAddress(link, peer):
		return nil, ""
	case !peer.Inside && !a.hasRoomForConn(0):
		return nil, string(protocol.OutOfMemory) + protocol.CRLF
	}
	s.lastConn++
	c := &conn{server: s, id: s.lastConn, link: link}
	c.session = engine.NewSession(engine.Origin{Conn: c.id, Peer: peer}, c)
	c.parser.MaxJobSize = s.largestBody()
	s.conns[c.id] = c
	s.readClock()
	c.submit(engine.Input{Kind: engine.Connect, Permit: access.For(s.rules.Access, peer)})
	if s.grace != nil || s.streamsSuspended && c.isStream() {
		c.suspend()
	}
	if e := s.log.Debug(); e.Enabled() {
		e.Uint64("conn", c.id).Stringer("peer", peer).Msg("connection opened")
	}
	return c, ""
}

// admitAddress keeps the internet off a plain port that nobody has opened to it. Access
// rules decide for themselves, and the ports of TLS and HTTP are always named by the user.
func (a acceptor) admitAddress(link transport.Link, peer access.Peer) bool {
	s := a.server
	if !s.config.PrivateOnly || len(s.rules.Access) > 0 || peer.Inside || !peer.IsPublic() || transport.Encrypted(link) {
		return true
	}
	s.refusals.add(nil, forAccess).Stringer("peer", peer).
		Msg("closing a connection from a public address: to admit it, add [[access]] rules, or admit everyone with -l 0.0.0.0")
	return false
}

// hasRoomForConn reports whether one more connection is within the limit, or
// within a few of it.
func (a acceptor) hasRoomForConn(few int) bool {
	s := a.server
	limit := s.config.MaxConnections
	if limit == 0 || len(s.conns)+s.transport.Streams().Unlinked < limit+few {
		return true
	}
	s.refusals.add(nil, forConnections).Int("limit", limit).Msg("closing new connections: too many are open")
	return false
}
