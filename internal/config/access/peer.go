package access

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
)

// A Peer is what is known of a client.
type Peer struct {
	Address netip.AddrPort // zero unless it came over TCP
	Names   []string       // in its verified certificate
	// Inside marks the process itself, to which no rule applies. If it acts for an HTTP
	// request, Address is the caller's, and Names has the name of any token. That way
	// both reach every node of a cluster.
	Inside bool
}

// PeerOf returns the other side of a socket. It has names only after a TLS handshake.
func PeerOf(socket net.Conn) (peer Peer) {
	if address, ok := socket.RemoteAddr().(*net.TCPAddr); ok {
		peer.Address = netip.AddrPortFrom(address.AddrPort().Addr().Unmap(), uint16(address.Port))
	}
	if secure, ok := socket.(*tls.Conn); ok {
		if chains := secure.ConnectionState().VerifiedChains; len(chains) > 0 {
			leaf := chains[0][0]
			peer.Names = slices.Compact(append([]string{leaf.Subject.CommonName}, leaf.DNSNames...))
		}
	}
	return peer
}

// HTTPCaller returns the peer that acts for a request. The token's name may be empty.
func HTTPCaller(address netip.AddrPort, token string) Peer {
	peer := Peer{Address: address, Inside: true}
	if token != "" {
		peer.Names = []string{token}
	}
	return peer
}

// IsHTTPCaller reports whether the peer is one that HTTPCaller has returned.
func (p Peer) IsHTTPCaller() bool { return p.Inside && p.Address.IsValid() }

// String returns the address, "unix" or "internal".
func (p Peer) String() string {
	switch {
	case p.Inside:
		return "internal"
	case p.Address.IsValid():
		return p.Address.String()
	}
	return "unix"
}

// Name returns the name of the peer's token or the first in its certificate, or nothing.
func (p Peer) Name() string {
	for _, name := range p.Names {
		if name != "" { // a certificate need have no common name
			return name
		}
	}
	return ""
}

// Label returns the peer's address, after its name if it has one. Unlike String, it tells
// for whom the process acts.
func (p Peer) Label() string {
	place := p.String()
	if p.IsHTTPCaller() {
		place = p.Address.String() + " over HTTP"
	}
	if name := p.Name(); name != "" {
		return name + " (" + place + ")"
	}
	return place
}

type peerKey struct{}

// WithPeer returns the context of a request that a peer has made.
func WithPeer(ctx context.Context, p Peer) context.Context {
	return context.WithValue(ctx, peerKey{}, p)
}

// PeerIn returns the peer that WithPeer was given, or else the process itself.
func PeerIn(ctx context.Context) Peer {
	if p, ok := ctx.Value(peerKey{}).(Peer); ok {
		return p
	}
	return Peer{Inside: true}
}
