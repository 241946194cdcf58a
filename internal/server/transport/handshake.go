package transport

import (
	"context"
	"crypto/tls"
	"net"

	"beanpole/internal/config/access"
)

// admit adds a connection from a listener, after its PROXY header and its handshake if it
// needs those.
func (s *streams) admit(socket net.Conn) { s.admitFrom(socket, access.PeerOf(socket)) }

// admitFrom is given the peer, since a socket that has been reset no longer tells it.
func (s *streams) admitFrom(socket net.Conn, peer access.Peer) {
	raw := rawSocket(socket)
	if tcp, ok := raw.(*net.TCPConn); ok {
		_ = tuneStream(tcp) // the socket works without these options
	}
	switch {
	case !s.handler.AdmitStream():
		_ = raw.Close()
	case s.isProxy(peer.Address):
		s.readHeader(socket, raw, peer)
	default:
		s.open(socket, peer)
	}
}

// rawSocket returns the connection below any TLS.
func rawSocket(socket net.Conn) net.Conn {
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	if records, ok := socket.(*recordConn); ok {
		return records.Conn
	}
	return socket
}

// open goes on with a connection once its client's address is known.
func (s *streams) open(socket net.Conn, peer access.Peer) {
	secure, ok := socket.(*tls.Conn)
	if !ok {
		if !s.poller.admit(socket, peer) {
			s.add(socket, peer)
		}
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
	if peer.Names = access.PeerOf(socket).Names; !s.moveToLoop(socket, peer) {
		s.add(socket, peer)
	}
}

// moveToLoop has the poller watch a connection whose handshake is over, and reports whether it can.
func (s *streams) moveToLoop(socket *tls.Conn, peer access.Peer) bool {
	records, ok := socket.NetConn().(*recordConn)
	if !ok {
		return false
	}
	l := &secureLink{all: s, tls: socket, records: records}
	var err error
	if l.socket, err = s.poller.take(records.Conn, l); err != nil {
		return false
	}
	records.detached = true
	s.linked++
	var refusal string
	if l.receiver, refusal = s.handler.Accept(l, peer); l.receiver == nil {
		_, _ = l.Write(Pieces{[]byte(refusal)})
		l.Close()
	} else if !s.stopped {
		l.Receive(nil, false) // the first commands may have come with the handshake
	}
	return true
}
