package tcp

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"golang.org/x/net/netutil"

	"beanpole/internal/cluster"
	"beanpole/internal/config/access"
	"beanpole/internal/sys/listen"
)

const (
	maxIncoming = 64
	// MaxFiles is how many descriptors to leave for a transport.
	MaxFiles = maxIncoming + 32
)

// Listen opens a node's port for the others.
func (s Security) Listen(ctx context.Context, address string) (net.Listener, error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if err := s.checkAddress(at.String()); err != nil {
		return nil, err
	}
	return listen.TCP(ctx, at.String())
}

// Start serves a node on a listener, until Close.
func (t *Transport) Start(node Node, listener net.Listener) {
	t.node, listener = node, netutil.LimitListener(listener, maxIncoming)
	t.workers.Go(func() {
		<-t.ctx.Done()
		_ = listener.Close()
	})
	t.workers.Go(func() {
		for t.ctx.Err() == nil {
			socket, err := listener.Accept()
			if err == nil {
				t.workers.Go(func() { t.serve(newLink(t.ctx, socket)) })
			} else if t.ctx.Err() == nil {
				t.refusals.Warn().Err(err).Msg("cannot accept a link from a node")
				time.Sleep(t.timing.Redial)
			}
		}
	})
}

func (t *Transport) serve(l *link) {
	defer func() { _ = l.Close() }()
	if t.security.Certs != nil {
		l.Conn = tls.Server(l.socket, t.security.Certs.Server())
	}
	g, err := t.acceptGreeting(l)
	switch {
	case err != nil:
	case g.purpose == forCall:
		err = t.answer(timeoutConn{l, t.timing.Stall}, access.PeerOf(l.Conn))
	default:
		err = t.receive(l)
	}
	// A link that merely ends is logged by the side that dialled it.
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.As(err, new(*net.OpError)) {
		t.refusals.Warn().Err(err).Stringer("from", l.RemoteAddr()).Msg("refused a link to the port for nodes")
	}
}

func (t *Transport) acceptGreeting(l *link) (g greeting, err error) {
	if err := l.SetDeadline(time.Now().Add(t.timing.Greeting)); err != nil {
		return g, err
	}
	if g, err = readGreeting(l); err != nil {
		return g, err
	}
	if err := g.check(t.node.ClusterID()); err != nil {
		_ = writeFrame(l, []byte(err.Error()))
		return g, err
	}
	return g, writeFrame(l, nil)
}

func (t *Transport) answer(c net.Conn, caller access.Peer) error {
	var request bytes.Buffer
	if err := readFrame(c, &request, cluster.MaxRequest); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(access.WithPeer(t.ctx, caller), t.timing.Stall)
	defer cancel()
	return t.node.Answer(ctx, request.Bytes(), c)
}

func (t *Transport) receive(l *link) error {
	t.workers.Go(func() { t.keepAlive(timeoutConn{l, t.timing.Stall}) })
	r := bufio.NewReaderSize(timeoutConn{l, 2 * t.timing.Idle}, bufferSize)
	var message bytes.Buffer
	for {
		if err := readFrame(r, &message, cluster.MaxMessage); err != nil {
			return err
		}
		if err := t.node.Receive(message.Bytes()); err != nil {
			return fmt.Errorf("after its greeting: %w", err)
		}
		if message.Cap() > 64*bufferSize {
			message = bytes.Buffer{}
		}
	}
}

// keepAlive writes a byte at intervals, until the link is closed.
func (t *Transport) keepAlive(c net.Conn) {
	defer func() { _ = c.Close() }()
	for {
		select {
		case <-t.ctx.Done():
			return
		case <-time.After(t.timing.Keepalive):
		}
		if _, err := c.Write([]byte{0}); err != nil {
			return
		}
	}
}
