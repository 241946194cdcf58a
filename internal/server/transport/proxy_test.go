package transport

import (
	"io"
	"net"
	"net/netip"
	"testing"
	"time"

	"beanpole/internal/config/access"
)

// A recorder notes each peer, and turns it away.
type recorder struct {
	Handler
	peers []string
}

func (d *recorder) AdmitStream() bool { return true }

func (d *recorder) Accept(_ Link, peer access.Peer) (Receiver, string) {
	d.peers = append(d.peers, peer.String())
	return nil, ""
}

func TestAwaitHeadersAcceptsEachConnectionOnce(t *testing.T) {
	var d recorder
	transport, err := New(Config{Proxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, HandshakeTimeout: time.Hour}, &d)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = transport.Close() }()
	proxy, socket := net.Pipe()
	transport.(*sockets).streams.admitFrom(socket, access.Peer{Address: netip.MustParseAddrPort("127.0.0.1:1")})
	if usage := transport.Streams(); usage.Unlinked != 1 || usage.Overhead == 0 {
		t.Errorf("a pending header counts as %+v", usage)
	}
	go func() { _, _ = io.WriteString(proxy, "PROXY TCP4 10.1.2.3 10.0.0.1 4567 11300\r\n") }()
	transport.AwaitHeaders(time.Hour)
	awaited := len(d.peers)
	transport.Stop()
	if awaited != 1 || len(d.peers) != 1 || d.peers[0] != "10.1.2.3:4567" {
		t.Errorf("accepted %v, of which %d at once", d.peers, awaited)
	}
}
