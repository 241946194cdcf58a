package tcp

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/sys/certs"
	"beanpole/internal/test/testbed"
)

// A fakeNode refuses the message "bad", and answers a request with many copies of it.
type fakeNode struct {
	*Transport
	address  string
	cluster  uint64
	received chan string
}

const copies = 100_000

func (n *fakeNode) ClusterID() uint64 { return n.cluster }

func (n *fakeNode) Receive(message []byte) error {
	if string(message) == "bad" {
		return errors.New("bad")
	}
	n.received <- string(message)
	return nil
}

func (n *fakeNode) Answer(ctx context.Context, request []byte, w io.Writer) error {
	if string(request) == "stall" {
		<-ctx.Done()
	}
	_, err := w.Write(bytes.Repeat(request, copies))
	return err
}

var check = testbed.Check

func start(t *testing.T, s Security, cluster uint64) *fakeNode {
	t.Helper()
	return startAt(t, s, cluster, "127.0.0.1:"+testbed.FreePort(t))
}

func startAt(t *testing.T, s Security, cluster uint64, address string) *fakeNode {
	t.Helper()
	listener, err := s.Listen(t.Context(), address)
	check(t, err)
	n := &fakeNode{New(Config{Security: s, Log: zerolog.Nop()}), address, cluster, make(chan string, 1<<16)}
	n.Start(n, listener)
	t.Cleanup(n.Close)
	return n
}

func (n *fakeNode) expect(t *testing.T, want string) {
	t.Helper()
	select {
	case got := <-n.received:
		if got != want {
			t.Fatalf("received %.40q, want %.40q", got, want)
		}
	case <-time.After(testbed.Patience):
		t.Fatalf("never received %.40q", want)
	}
}

func secure(t *testing.T, own testbed.Certificate, trusted *testbed.Authority) Security {
	t.Helper()
	store, err := certs.Open(certs.Files{Cert: own.Cert, Key: own.Key, CA: trusted.Cert})
	check(t, err)
	return Security{Certs: store}
}

func expectRefusal(t *testing.T, c cluster.Caller, address, want string) {
	t.Helper()
	if _, err := c.Call(t.Context(), address, []byte("x")); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the call gave %v, want %q", err, want)
	}
}

// expectEnd requires the other side to close, with no more input.
func expectEnd(t *testing.T, c net.Conn) []byte {
	t.Helper()
	check(t, c.SetDeadline(time.Now().Add(testbed.Patience)))
	said, err := io.ReadAll(c)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the link stays open")
	}
	return said
}

func TestMessagesAndCallsArrive(t *testing.T) {
	ca := testbed.NewAuthority(t)
	for name, s := range map[string]Security{"plain": {}, "TLS": secure(t, ca.Issue("node"), ca)} {
		t.Run(name, func(t *testing.T) {
			a, b := start(t, s, 1), start(t, s, 1)
			sizes := []int{1, 0, bufferSize, 3, cluster.MaxMessage, 2}
			for _, size := range sizes {
				a.Send(b.address, bytes.Repeat([]byte{byte(size % 128)}, size), false)
			}
			for _, size := range sizes {
				b.expect(t, strings.Repeat(string(rune(size%128)), size))
			}
			// One that is in no cluster may call too.
			for _, caller := range []cluster.Caller{a, s} {
				stream, err := caller.Call(t.Context(), b.address, []byte("echo"))
				check(t, err)
				answer, err := io.ReadAll(stream)
				check(t, errors.Join(err, stream.Close()))
				if string(answer) != strings.Repeat("echo", copies) {
					t.Fatalf("the answer has %d bytes", len(answer))
				}
			}
		})
	}
}

func TestTLSRefusesStrangers(t *testing.T) {
	ours, theirs := testbed.NewAuthority(t), testbed.NewAuthority(t)
	member := secure(t, ours.Issue("node"), ours)
	n := start(t, member, 1)
	expectRefusal(t, Security{}, n.address, "both or neither use TLS")
	expectRefusal(t, member, start(t, Security{}, 1).address, "both or neither use TLS")
	expectRefusal(t, member, start(t, secure(t, theirs.Issue("node"), ours), 1).address, "unknown authority")
	expectRefusal(t, member, strings.Replace(n.address, "127.0.0.1", "localhost", 1), "localhost")
	for _, config := range []*tls.Config{ours.Trust(), ours.Trust(theirs.Issue("node"))} {
		c := tls.Client(testbed.Dial(t, n.address).Conn, config)
		_, _ = c.Write(greeting{version, forCall, 1}.encode()) // it may be closed by now
		if said := expectEnd(t, c); len(said) > 0 {
			t.Errorf("a stranger was told %q", said)
		}
	}
}

func TestPlainLinksStayOnLoopback(t *testing.T) {
	ca := testbed.NewAuthority(t)
	for address, loopback := range map[string]bool{
		"127.0.0.1:1": true, "[::1]:1": true, "192.0.2.1:1": false, "0.0.0.0:1": false, "[::]:1": false, ":1": false,
	} {
		if err := (Security{}).checkAddress(address); (err == nil) != loopback {
			t.Errorf("%s gave %v", address, err)
		}
		check(t, errors.Join(Security{Plain: true}.checkAddress(address), secure(t, ca.Issue("node"), ca).checkAddress(address)))
	}
	// Were the guard broken, this would reach the test's own node.
	expectRefusal(t, Security{}, strings.Replace(start(t, Security{}, 1).address, "127.0.0.1", "0.0.0.0", 1), "--peer-plain")
}

func TestGreetingsAreChecked(t *testing.T) {
	n := start(t, Security{}, 1)
	expectRefusal(t, start(t, Security{}, 2), n.address, "different clusters")
	for g, want := range map[greeting]string{
		{version, forMessages, 2}:     "different clusters",
		{version + 1, forMessages, 1}: "versions are incompatible",
		{version, 9, 1}:               "no known purpose",
	} {
		if _, err := n.dial(t.Context(), n.address, g); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", g, err, want)
		}
	}
	stranger := testbed.Dial(t, n.address)
	stranger.Send("GET /metrics HTTP/1.0\r\n\r\n")
	if said := expectEnd(t, stranger); len(said) > 0 {
		t.Errorf("a stranger was told %q", said)
	}
}

func TestABadFrameEndsItsLinkAlone(t *testing.T) {
	n := start(t, Security{}, 1)
	length := func(n uint32) []byte { return binary.LittleEndian.AppendUint32(nil, n) }
	for _, c := range []struct {
		purpose byte
		sent    []byte
	}{
		{forMessages, length(cluster.MaxMessage + 1)},
		{forMessages, append(length(3), "bad"...)},
		{forCall, append(length(cluster.MaxRequest+1), bytes.Repeat([]byte("x"), cluster.MaxRequest+1)...)},
	} {
		l, err := n.dial(t.Context(), n.address, greeting{version, c.purpose, 1})
		check(t, err)
		_, err = l.Write(c.sent)
		check(t, err)
		if said := expectEnd(t, l); bytes.Contains(said, []byte("x")) {
			t.Error("a request over the limit was answered")
		}
	}
	start(t, Security{}, 1).Send(n.address, []byte("good"), true)
	n.expect(t, "good")
}

func TestASenderFindsARestartedNode(t *testing.T) {
	a, b := start(t, Security{}, 1), start(t, Security{}, 1)
	a.Send(b.address, []byte("first"), true)
	b.expect(t, "first")
	b.Close()
	b = startAt(t, Security{}, 1, b.address)
	testbed.Eventually(t, "a message to arrive", func() bool {
		a.Send(b.address, []byte("again"), true)
		return len(b.received) > 0
	})
}

func TestASilentLinkHoldsLittleAndIsGivenUp(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { _ = listener.Close() }()
	accept := func() {
		check(t, listener.(*net.TCPListener).SetDeadline(time.Now().Add(testbed.Patience)))
		c, err := listener.Accept()
		check(t, err)
		t.Cleanup(func() { _ = c.Close() })
		check(t, writeFrame(c, nil))
	}
	a, to, message := start(t, Security{}, 1), route{listener.Addr().String(), false}, make([]byte, 1<<20)
	a.timing.Silence = 500 * time.Millisecond
	for range 1000 {
		a.Send(to.address, message, to.urgent)
	}
	a.mu.Lock()
	queued := len(a.queues[to].messages) * len(message)
	a.mu.Unlock()
	if queued > maxQueued {
		t.Errorf("%d bytes are queued", queued)
	}
	accept()
	for range 32 { // more than the sockets' buffers take
		a.Send(to.address, message, to.urgent)
	}
	accept()
}

func TestACallEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stream, err := Security{}.Call(ctx, start(t, Security{}, 1).address, []byte("stall"))
	check(t, err)
	cancel()
	if _, err := io.ReadAll(stream); !errors.Is(err, net.ErrClosed) {
		t.Fatalf("the read gave %v", err)
	}
}
