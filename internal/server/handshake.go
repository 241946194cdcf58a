package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"time"

	"beanpole/internal/access"
)

const (
	handshakeTime = 10 * time.Second
	// spareStreams may go past the limit on connections, to be told of it.
	spareStreams = 4
)

func peerOfSocket(socket net.Conn) (peer access.Peer) {
	if address, ok := socket.RemoteAddr().(*net.TCPAddr); ok {
		peer.Address = netip.AddrPortFrom(address.AddrPort().Addr().Unmap(), uint16(address.Port))
	}
	return peer
}

// greet adds a connection from a listener, after its handshake if it needs one.
func (s *Server) greet(socket net.Conn) {
	peer := peerOfSocket(socket)
	secure, ok := socket.(*tls.Conn)
	raw := socket
	if ok {
		raw = secure.NetConn()
	}
	if tcp, ok := raw.(*net.TCPConn); ok {
		_ = tcp.SetKeepAliveConfig(keepAlive) // it works without, only less well
	}
	if !s.hasRoomForStream() {
		_ = raw.Close()
		return
	}
	if !ok {
		s.addStream(socket, peer)
		return
	}
	s.streams.shaking++
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(s.config.HandshakeTimeout, handshakeTime))
		defer cancel()
		err := secure.HandshakeContext(ctx)
		if !s.mailbox.post(func() { s.endHandshake(secure, peer, err) }) {
			_ = secure.Close()
		}
	}()
}

func (s *Server) endHandshake(socket *tls.Conn, peer access.Peer, err error) {
	s.streams.shaking--
	if err != nil {
		s.refuse(nil, forHandshake).Stringer("peer", peer).Err(err).Msg("a TLS handshake failed")
		_ = socket.NetConn().Close()
		return
	}
	if chains := socket.ConnectionState().VerifiedChains; len(chains) > 0 {
		leaf := chains[0][0]
		peer.Names = slices.Compact(append([]string{leaf.Subject.CommonName}, leaf.DNSNames...))
	}
	s.addStream(socket, peer)
}
