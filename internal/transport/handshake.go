package transport

import (
	"context"
	"crypto/tls"
	"net"

	"beanpole/internal/access"
)

// admit adds a connection from a listener, after its handshake if it needs one.
func (s *streams) admit(socket net.Conn) {
	peer := access.PeerOf(socket)
	secure, ok := socket.(*tls.Conn)
	raw := socket
	if ok {
		raw = secure.NetConn()
	}
	if tcp, ok := raw.(*net.TCPConn); ok {
		_ = tuneStream(tcp) // the socket works without these options
	}
	if !s.handler.AdmitStream() {
		_ = raw.Close()
		return
	}
	if !ok {
		s.add(socket, peer)
		return
	}
	s.handshakes++
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), s.handshakeTimeout)
		defer cancel()
		err := secure.HandshakeContext(ctx)
		if !s.mailbox.post(func() { s.endHandshake(secure, peer, err) }) {
			_ = secure.Close()
		}
	}()
}

func (s *streams) endHandshake(socket *tls.Conn, peer access.Peer, err error) {
	s.handshakes--
	if err != nil {
		s.handler.HandshakeFailed(peer, err)
		_ = socket.NetConn().Close()
		return
	}
	s.add(socket, access.PeerOf(socket))
}
