package transport

import (
	"crypto/tls"
	"net"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"beanpole/internal/config/access"
	"beanpole/internal/test/testbed"
)

// A host that vanishes can be sent a job just before keepalive would give up.
func TestBothWaitsFitInTwoMinutes(t *testing.T) {
	if longest := 2*maxSilence() + keepAlive.Interval; longest > 2*time.Minute {
		t.Errorf("a vanished host could go unnoticed for %v", longest)
	}
}

// A peer is one connection, with its transport and both of its ends.
type peer struct {
	t         *testing.T
	transport Transport
	client    *net.TCPConn

	link          Link
	heard, broken bool
}

func (p *peer) AdmitStream() bool                        { return true }
func (p *peer) HeaderFailed(_ access.Peer, err error)    { p.t.Error(err) }
func (p *peer) HandshakeFailed(_ access.Peer, err error) { p.t.Error(err) }
func (p *peer) HangUp()                                  {}
func (p *peer) Writable()                                {}
func (p *peer) Receive([]byte, bool)                     { p.heard = true; p.link.Want(true, false) }
func (p *peer) Broken()                                  { p.broken = true; p.link.Close() }

func (p *peer) Accept(link Link, _ access.Peer) (Receiver, string) {
	p.link = link
	return p, ""
}

func connect(t *testing.T, config Config, secure bool) *peer {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var listen net.ListenConfig
	listen.SetMultipathTCP(false)
	listener, err := listen.Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(err)
	client, err := (&net.Dialer{KeepAlive: -1}).DialContext(t.Context(), "tcp", listener.Addr().String())
	must(err)
	p := &peer{t: t, client: client.(*net.TCPConn)}
	if secure {
		authority := testbed.NewAuthority(t)
		listener = NewTLSListener(listener, &tls.Config{Certificates: []tls.Certificate{authority.Issue("server").Pair}})
		client = tls.Client(client, authority.Trust())
	}
	p.transport, err = New(config, p)
	must(err)
	t.Cleanup(func() { p.transport.Stop(); _ = p.transport.Close(); _ = p.client.Close() })
	must(p.transport.Listen(listener))
	go func() { _, _ = client.Write([]byte("reserve\r\n")) }() // a handshake needs the loop to run
	p.runUntil("the client's command", func() bool { return p.heard })
	return p
}

func (p *peer) runUntil(what string, holds func() bool) {
	p.t.Helper()
	testbed.Eventually(p.t, what, func() bool {
		if err := p.transport.Wait(0); err != nil {
			p.t.Fatal(err)
		}
		p.transport.Read()
		p.transport.Deliver()
		return holds()
	})
}

// vanish has the client's socket drop every packet, as a host without power does.
func (p *peer) vanish() {
	p.t.Helper()
	raw, err := p.client.SyscallConn()
	if err != nil {
		p.t.Fatal(err)
	}
	dropAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	_ = raw.Control(func(fd uintptr) {
		err = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &dropAll)
	})
	if err != nil {
		p.t.Fatal(err)
	}
}

func TestOnlyHostsThatVanishAreDropped(t *testing.T) {
	shipped := keepAlive
	t.Cleanup(func() { keepAlive = shipped })
	keepAlive.Idle, keepAlive.Interval, keepAlive.Count = time.Second, time.Second, 1

	// The waits are the kernel's, so all the connections go through them together.
	type trio struct{ alive, idle, handedAJob *peer }
	links := map[string]trio{}
	for name, kind := range map[string]struct{ portable, secure bool }{
		"epoll": {}, "portable": {portable: true}, "TLS": {secure: true},
	} {
		dial := func() *peer { return connect(t, Config{Portable: kind.portable}, kind.secure) }
		c := trio{dial(), dial(), dial()}
		c.idle.vanish()
		c.handedAJob.vanish()
		for _, p := range []*peer{c.alive, c.handedAJob} {
			if _, err := p.link.Write(Pieces{[]byte("RESERVED 1 1\r\nx\r\n")}); err != nil {
				t.Fatal(err)
			}
		}
		links[name] = c
	}
	for name, c := range links {
		c.idle.runUntil(name+" to notice an idle host", func() bool { return c.idle.broken })
		c.handedAJob.runUntil(name+" to notice a host that was sent a job", func() bool { return c.handedAJob.broken })
	}
	later := time.Now().Add(keepAlive.Interval)
	for name, c := range links {
		c.alive.runUntil("one more probe", func() bool { return time.Now().After(later) })
		if c.alive.broken {
			t.Errorf("%s dropped a live client that had not read its job yet", name)
		}
	}
}
