package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"time"

	"beanpole/internal/config/access"
)

// headerBytes covers the goroutine that reads a PROXY header, and its buffers.
const headerBytes = 24 << 10

// A proxied connection has come from a proxy, and its header is being read.
type proxied struct {
	socket net.Conn
	proxy  access.Peer

	done   chan struct{} // closed once the fields below are set
	client netip.AddrPort
	err    error
}

func (s *streams) isProxy(address netip.AddrPort) bool {
	return slices.ContainsFunc(s.proxies, func(network netip.Prefix) bool { return network.Contains(address.Addr().WithZone("")) })
}

// readHeader works off the loop. The header comes before TLS, so it is read from raw.
func (s *streams) readHeader(socket, raw net.Conn, proxy access.Peer) {
	p := &proxied{socket: socket, proxy: proxy, done: make(chan struct{})}
	s.headers[p] = struct{}{}
	go func() {
		// Deadlines fail only on a closed socket, which the reads then report.
		_ = raw.SetReadDeadline(time.Now().Add(s.handshakeTimeout))
		p.client, p.err = readClient(raw)
		_ = raw.SetReadDeadline(time.Time{})
		close(p.done)
		if !s.mailbox.post(func() { s.endHeader(p) }) {
			_ = raw.Close()
		}
	}()
}

func (s *streams) endHeader(p *proxied) {
	if _, pending := s.headers[p]; !pending {
		return // awaitHeaders came first
	}
	delete(s.headers, p)
	_, secure := p.socket.(*tls.Conn)
	switch {
	case errors.Is(p.err, io.EOF): // a check that the port is open
	case p.err != nil:
		s.handler.HeaderFailed(p.proxy, p.err)
	case secure && !s.handler.AdmitStream(): // a handshake costs far more than a header
	default:
		s.open(p.socket, access.Peer{Address: cmp.Or(p.client, p.proxy.Address)})
		return
	}
	_ = rawSocket(p.socket).Close()
}

func (s *streams) awaitHeaders(patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for p := range s.headers {
		select {
		case <-p.done:
		case <-ctx.Done():
		}
	}
	for p := range s.headers {
		select {
		case <-p.done:
			s.endHeader(p)
		default:
		}
	}
}
