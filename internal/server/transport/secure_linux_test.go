package transport

import (
	"bytes"
	"crypto/tls"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"time"

	"beanpole/internal/config/access"
	"beanpole/internal/test/testbed"
)

// An echo is a loop that sends its one client's bytes back.
type echo struct {
	t         *testing.T
	transport Transport
	link      Link

	unsent               []byte
	mostSending          int
	mostTaken            int
	ended, broken, ready bool
}

func (e *echo) AdmitStream() bool                        { return true }
func (e *echo) HeaderFailed(_ access.Peer, err error)    { e.t.Error(err) }
func (e *echo) HandshakeFailed(_ access.Peer, err error) { e.t.Error(err) }
func (e *echo) HangUp()                                  {}
func (e *echo) Writable()                                { e.Receive(nil, false) }
func (e *echo) Broken()                                  { e.broken = true; e.link.Close() }

func (e *echo) Accept(link Link, _ access.Peer) (Receiver, string) {
	e.link = link
	return e, ""
}

func (e *echo) Receive(data []byte, last bool) {
	e.unsent, e.ended = append(e.unsent, data...), e.ended || last
	n, err := e.link.Write(Pieces{e.unsent[:len(e.unsent)/3], e.unsent[len(e.unsent)/3:]})
	if err != nil {
		e.t.Error(err)
	}
	e.unsent, e.mostSending = e.unsent[n:], max(e.mostSending, e.link.Sending())
	e.mostTaken = max(e.mostTaken, n)
	if e.ended && len(e.unsent)+e.link.Sending() == 0 {
		e.link.Close()
		return
	}
	e.link.Want(!e.ended, len(e.unsent) > 0)
}

// serve runs the loop for as long as the client does. The client's records pass through shape.
func (e *echo) serve(shape func(net.Conn) net.Conn, client func(*tls.Conn)) {
	t := e.t
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	authority := testbed.NewAuthority(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(err)
	e.transport, err = New(Config{}, e)
	must(err)
	defer func() { e.transport.Stop(); _ = e.transport.Close() }()
	must(e.transport.Listen(NewTLSListener(listener, &tls.Config{Certificates: []tls.Certificate{authority.Issue("server").Pair}})))
	socket, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	must(err)
	defer socket.Close()
	must(socket.SetDeadline(time.Now().Add(time.Minute)))
	go func() {
		client(tls.Client(shape(socket), authority.Trust()))
		e.transport.Post(func() { e.ready = true })
	}()
	for !e.ready {
		must(e.transport.Wait(Forever))
		e.transport.Read()
		e.transport.Deliver()
	}
	if _, inLoop := e.link.(*secureLink); !inLoop {
		t.Errorf("the link is a %T", e.link)
	}
	if usage := e.transport.Streams(); usage != (StreamUsage{}) {
		t.Errorf("a closed link still counts: %+v", usage)
	}
}

// A writeShaper decides how a client's records are cut into writes.
type writeShaper struct {
	net.Conn
	write func(p []byte) error
}

func (s writeShaper) Write(p []byte) (int, error) { return len(p), s.write(p) }

func whole(socket net.Conn) net.Conn { return socket }

func byteByByte(socket net.Conn) net.Conn {
	return writeShaper{socket, func(p []byte) (err error) {
		for piece := range slices.Chunk(p, 1) {
			_, err = socket.Write(piece)
		}
		return err
	}}
}

// withTheHandshake sends the end of the handshake, the data and the notice of closing at once.
func withTheHandshake(socket net.Conn) net.Conn {
	var held []byte
	writes := 0
	return writeShaper{socket, func(p []byte) (err error) {
		const hello, closing = 1, 4
		if held, writes = append(held, p...), writes+1; writes == hello || writes == closing {
			_, err = socket.Write(held)
			held = nil
		}
		return err
	}}
}

func TestTLSInTheLoopCarriesEveryByte(t *testing.T) {
	for name, c := range map[string]struct {
		shape func(net.Conn) net.Conn
		size  int
	}{
		"records in pieces":           {byteByByte, 3000},
		"data behind the handshake":   {withTheHandshake, 20},
		"more than the sockets' room": {whole, 24 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			sent := make([]byte, c.size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
			e := &echo{t: t}
			e.serve(c.shape, func(client *tls.Conn) {
				if _, err := client.Write(sent); err != nil {
					t.Error(err)
				}
				_ = client.CloseWrite()
				if got, err := io.ReadAll(client); err != nil || !bytes.Equal(got, sent) {
					t.Errorf("%d bytes came back of %d, or other ones: %v", len(got), len(sent), err)
				}
			})
			if e.broken || e.mostSending > 2*maxWrite || e.mostTaken > maxEncrypted {
				t.Errorf("broken: %t; the link held up to %d bytes, and took %d at once", e.broken, e.mostSending, e.mostTaken)
			}
		})
	}
}

func TestADamagedRecordBreaksTheLink(t *testing.T) {
	e := &echo{t: t}
	e.serve(whole, func(client *tls.Conn) {
		_ = client.HandshakeContext(t.Context())
		_, _ = client.NetConn().Write(append([]byte{23, 3, 3, 0, 32}, make([]byte, 32)...))
		if got, err := io.ReadAll(client); err == nil {
			t.Errorf("the client read %q, and no alert", got)
		}
	})
	if !e.broken {
		t.Error("the link is not broken")
	}
}
