// Package transport moves bytes between sockets and one event loop. It knows
// descriptors, readiness, TLS handshakes and PROXY headers, and nothing of commands.
//
// On Linux, sockets are watched with epoll on the loop's own goroutine, and only
// a handshake or a header has a goroutine of its own. On other systems, goroutines do
// the blocking reads and writes, and hand the results to the loop.
package transport

import (
	"cmp"
	"net"
	"net/netip"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config/access"
)

const (
	// Forever is the timeout of a Wait that only an event ends.
	Forever time.Duration = -1
	// ReadSize is the most bytes that one call of Receive brings.
	ReadSize = 128 << 10

	// acceptPause is how long a listener rests after an error, such as a want of
	// file descriptors, that trying again at once would only repeat.
	acceptPause = 50 * time.Millisecond
)

// A Transport is where an event loop sleeps, and where its connections come from.
// Only Post may be called from another goroutine than the loop's. The transport
// calls its Handler and Receivers only from within these methods.
type Transport interface {
	// Listen accepts connections from a listener, which it takes over.
	Listen(net.Listener) error
	// Attach adds a connection that did not come from a listener.
	Attach(net.Conn, access.Peer)
	// Adopt takes over the Descriptor of a link that an earlier program of this process had.
	Adopt(descriptor int, r Receiver) (Link, error)

	// Wait returns after an event or the timeout, and at once while a post has not been
	// delivered. It accepts connections and reports hang-ups, but reads nothing.
	Wait(timeout time.Duration) error
	// Read reads from each connection that Wait found ready.
	Read()
	// Post has the loop call f, in the order of the posts, and reports whether it will.
	Post(f func()) bool
	// Deliver calls the functions that were posted.
	Deliver()

	// AwaitHeaders waits for the PROXY headers that are on their way, and accepts their
	// connections. It accepts no others meanwhile.
	AwaitHeaders(patience time.Duration)

	// Streams tells what the streams cost.
	Streams() StreamUsage

	// Stop ends accepting and reading, and delivers the last posts. The links can
	// then be closed, and after them the transport.
	Stop()
	Close() error
}

// A Handler decides on new connections.
type Handler interface {
	// AdmitStream is asked before anything is spent on a stream.
	AdmitStream() bool
	// HandshakeFailed reports a client that did not get through TLS's handshake.
	HandshakeFailed(access.Peer, error)
	// HeaderFailed reports a proxy whose connection did not begin with a valid PROXY header.
	HeaderFailed(access.Peer, error)
	// Accept returns the receiver for a connection. To turn the connection away,
	// it returns nil and a message, which may be empty, to send before closing it.
	Accept(Link, access.Peer) (r Receiver, refusal string)
}

// A Receiver is told what happens on one connection, until its link is closed.
type Receiver interface {
	// Receive brings input, which it must not keep. With last, no more will come.
	Receive(data []byte, last bool)
	// HangUp tells that the peer has closed its side, though there may be input
	// still to read. It may come more than once.
	HangUp()
	// Writable tells that the peer has taken output, so the link has room for more.
	Writable()
	// Broken tells that the connection has failed. The receiver must close the link.
	Broken()
}

// A Link is the sending side of a connection. No method blocks.
type Link interface {
	// Write takes as many bytes as it can.
	Write(Pieces) (int, error)
	// Sending returns how many of the bytes that Write took are still in memory.
	Sending() int
	// Want says whether the receiver wants more input, and whether it has output
	// that Write did not take.
	Want(read, write bool)
	// Descriptor returns the link's socket, if that is all there is to it. It is not for a stream.
	Descriptor() (descriptor int, ok bool)
	Close()
}

// Config describes a transport.
type Config struct {
	// Parks is for a loop that hands work to other goroutines in most passes, as a node's does.
	// It costs a loop that works alone one more system call for each wait.
	Parks bool
	// Portable makes every connection a stream, even where there is epoll.
	Portable bool
	// Proxies are the networks whose connections must begin with a PROXY header.
	Proxies []netip.Prefix
	// HandshakeTimeout is how long that may take, and then a TLS handshake. Zero means 10 seconds.
	HandshakeTimeout time.Duration
	// Log is told of failures to accept. It should limit their rate.
	Log zerolog.Logger
}

// sockets is the Transport of real connections.
type sockets struct {
	poller  poller
	mailbox mailbox
	streams streams
}

// New returns a transport without listeners.
func New(config Config, handler Handler) (Transport, error) {
	t := &sockets{poller: newSleeper()}
	if !config.Portable {
		var err error
		if t.poller, err = newPoller(handler, &t.streams, &t.mailbox, config); err != nil {
			return nil, err
		}
	}
	t.mailbox.wake = t.poller.wake
	t.streams = streams{
		handler: handler, poller: t.poller, mailbox: &t.mailbox, log: config.Log, stopping: make(chan struct{}),
		handshakeTimeout: cmp.Or(config.HandshakeTimeout, 10*time.Second),
		proxies:          config.Proxies, headers: map[*proxied]struct{}{},
	}
	return t, nil
}

func (t *sockets) Listen(l net.Listener) error {
	adopted, err := t.poller.listen(l)
	if err == nil && !adopted {
		t.streams.listen(l)
	}
	return err
}

func (t *sockets) Attach(socket net.Conn, peer access.Peer) { t.streams.add(socket, peer) }
func (t *sockets) Read()                                    { t.poller.read() }
func (t *sockets) Post(f func()) bool                       { return t.mailbox.post(f) }
func (t *sockets) Deliver()                                 { t.mailbox.deliver() }
func (t *sockets) Streams() StreamUsage                     { return t.streams.usage() }
func (t *sockets) AwaitHeaders(patience time.Duration)      { t.streams.awaitHeaders(patience) }
func (t *sockets) Close() error                             { return t.poller.close() }

func (t *sockets) Wait(timeout time.Duration) error {
	if t.mailbox.pending.Load() { // only the first post wakes, and an earlier Wait may have used that up
		timeout = 0
	}
	return t.poller.wait(timeout)
}

func (t *sockets) Adopt(descriptor int, r Receiver) (Link, error) {
	return t.poller.adopt(descriptor, r)
}

func (t *sockets) Stop() {
	t.streams.stop()
	t.mailbox.close()
}
