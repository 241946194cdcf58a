package tcp

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"syscall"
	"time"

	"beanpole/internal/sys/certs"
)

// Security says how links are protected. Its zero value keeps them on loopback.
type Security struct {
	// Certs, if set, has both sides prove themselves with TLS.
	Certs *certs.Store
	// Plain allows links without TLS to leave the machine.
	Plain bool
}

// checkAddress refuses a resolved address that plain links may not use.
func (s Security) checkAddress(address string) error {
	if at, _ := netip.ParseAddrPort(address); s.Certs == nil && !s.Plain && !at.Addr().IsLoopback() {
		return fmt.Errorf("%s is not on loopback, so it needs --peer-cert, --peer-key and --peer-ca, or else --peer-plain", address)
	}
	return nil
}

// Call implements cluster.Caller, for a program that is not a node.
func (s Security) Call(ctx context.Context, address string, request []byte) (io.ReadCloser, error) {
	return dialer{s, Timing{}.withDefaults()}.call(ctx, address, 0, request)
}

// A dialer opens links.
type dialer struct {
	security Security
	timing   Timing
}

func (d dialer) call(ctx context.Context, address string, cluster uint64, request []byte) (io.ReadCloser, error) {
	l, err := d.dial(ctx, address, greeting{version, forCall, cluster})
	if err != nil {
		return nil, err
	}
	l.Conn = timeoutConn{l.Conn, d.timing.Stall}
	if err := writeFrame(l, request); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// A link is a connection that ends with a context.
type link struct {
	net.Conn
	socket       net.Conn // under any TLS, whose own Close may wait for the other side
	stopWatching func() bool
}

func newLink(ctx context.Context, socket net.Conn) *link {
	return &link{socket, socket, context.AfterFunc(ctx, func() { _ = socket.Close() })}
}

func (l *link) Close() error {
	l.stopWatching()
	return l.socket.Close()
}

// dial returns a link whose greeting has been accepted.
func (d dialer) dial(ctx context.Context, address string, g greeting) (*link, error) {
	tcp := net.Dialer{Timeout: d.timing.Dial, Control: func(_, to string, _ syscall.RawConn) error { return d.security.checkAddress(to) }}
	socket, err := tcp.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	l := newLink(ctx, socket)
	if d.security.Certs != nil {
		config := d.security.Certs.Client()
		config.MinVersion = tls.VersionTLS13
		config.ServerName, _, _ = net.SplitHostPort(address)
		l.Conn = tls.Client(socket, config)
	}
	if err := d.greet(l, g); err != nil {
		_ = l.Close()
		return nil, err
	}
	return l, nil
}

func (d dialer) greet(l *link, g greeting) error {
	var refusal bytes.Buffer
	err := l.SetDeadline(time.Now().Add(d.timing.Greeting))
	if err == nil {
		_, err = l.Write(g.encode())
	}
	if err == nil {
		err = readFrame(l, &refusal, maxRefusal)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, errTooLong), errors.As(err, new(tls.RecordHeaderError)):
		return errNotANode
	case err == nil && refusal.Len() > 0:
		return fmt.Errorf("refused: %q", refusal.Bytes())
	}
	return err
}
