package server

import (
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/server/transport"
	"beanpole/internal/sys/certs"
	"beanpole/internal/test/testbed"
)

// A posingListener is on loopback, but says that its clients come from another address.
type posingListener struct {
	net.Listener
	peer string
}

type posingConn struct {
	net.Conn
	peer string
}

func (l posingListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return posingConn{c, l.peer}, err
}

func (c posingConn) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(c.peer), 1234))
}

func listenPosing(t *testing.T, peer string) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return posingListener{l, peer}
}

// logLines passes on the server's warnings.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func serveOn(t *testing.T, l net.Listener, privateOnly bool) (*Server, logLines) {
	t.Helper()
	return serveWithWarnings(t, Config{MaxJobSize: 100, Portable: true, Listeners: []net.Listener{l}, PrivateOnly: privateOnly})
}

// serveWithWarnings runs a server until the test ends.
func serveWithWarnings(t *testing.T, config Config) (*Server, logLines) {
	t.Helper()
	lines := make(logLines, 100)
	config.Log = zerolog.New(lines).Level(zerolog.WarnLevel)
	s, err := New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- s.Serve(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return s, lines
}

func dialTo(t *testing.T, l net.Listener) net.Conn {
	t.Helper()
	c, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func isServed(c net.Conn) bool {
	_ = c.SetDeadline(time.Now().Add(testbed.Patience))
	_, _ = io.WriteString(c, "list-tube-used\r\n") // a failure shows in the reply
	reply := make([]byte, len("USING default\r\n"))
	_, err := io.ReadFull(c, reply)
	return err == nil && string(reply) == "USING default\r\n"
}

func TestOnlyPrivateAddressesAreServedUnasked(t *testing.T) {
	for peers, want := range map[string]bool{
		"127.0.0.1 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.0 100.127.255.255 169.254.1.1": true,
		"::1 fd00::1 fe80::1%eth0 ::ffff:10.0.0.1 ::ffff:100.64.0.1":                                      true,
		"203.0.113.5 172.32.0.1 100.63.255.255 100.128.0.0 2001:db8::1 ::ffff:203.0.113.5":                false,
	} {
		for peer := range strings.FieldsSeq(peers) {
			l := listenPosing(t, peer)
			_, lines := serveOn(t, l, true)
			if got := isServed(dialTo(t, l)); got != want {
				t.Errorf("%s is served: %v, want %v", peer, got, want)
			} else if !want && !strings.Contains(<-lines, "-l 0.0.0.0") {
				t.Errorf("the log does not say how to admit %s", peer)
			}
		}
	}
}

func TestAPublicAddressIsServedWhereTheUserHasAsked(t *testing.T) {
	l := listenPosing(t, "203.0.113.5")
	if serveOn(t, l, false); !isServed(dialTo(t, l)) {
		t.Error("it is not served at an address that was named")
	}

	authority := testbed.NewAuthority(t)
	issued := authority.Issue("server")
	own, err := certs.Open(certs.Files{Cert: issued.Cert, Key: issued.Key, CA: authority.Cert})
	if err != nil {
		t.Fatal(err)
	}
	l = transport.NewTLSListener(listenPosing(t, "203.0.113.5"), own.PublicServer())
	client := own.Client()
	client.ServerName = "127.0.0.1"
	if serveOn(t, l, true); !isServed(tls.Client(dialTo(t, l), client)) {
		t.Error("it is not served over TLS")
	}
}

func TestPublicAddressesComeAndGoWithTheAccessRules(t *testing.T) {
	l := listenPosing(t, "203.0.113.5")
	s, _ := serveOn(t, l, true)
	rule := access.Rule{Network: netip.MustParsePrefix("203.0.113.0/24"), Grant: access.Grant{Match: "*", Rights: access.Named("produce")}}
	if err := s.SetRules(rules.Set{Access: []access.Rule{rule}}); err != nil {
		t.Fatal(err)
	}
	c := dialTo(t, l)
	if !isServed(c) {
		t.Fatal("a rule does not admit it")
	}
	if err := s.SetRules(rules.Set{}); err != nil {
		t.Fatal(err)
	}
	if isServed(c) || isServed(dialTo(t, l)) {
		t.Error("it is still served without the rules")
	}
}
