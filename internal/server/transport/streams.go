package transport

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config/access"
)

const (
	// lastWriteTime is how long the last bytes to a closed stream may take to leave.
	lastWriteTime = time.Second
	// streamBytes covers a stream's goroutine, its buffer and those of TLS.
	streamBytes = 64 << 10
	// handshakeBytes adds the longest handshake message that TLS will buffer.
	handshakeBytes = streamBytes + 256<<10
)

// StreamUsage is what the streams cost. A plain socket under epoll costs next to nothing.
type StreamUsage struct {
	// Unlinked is the number of sockets that are open but have no Link, since they
	// are in their PROXY header or handshake, or are being closed.
	Unlinked int
	// Overhead estimates the bytes of the streams' goroutines and read buffers.
	Overhead int64
	// Sending is the sum of the links' Sending.
	Sending int64
}

// streams accepts and counts the connections that are more than a descriptor: those
// over TLS, those whose PROXY header is still to come, and all where there is no epoll.
type streams struct {
	handler          Handler
	poller           poller
	mailbox          *mailbox
	log              zerolog.Logger
	handshakeTimeout time.Duration
	proxies          []netip.Prefix

	listeners []net.Listener
	accepting sync.WaitGroup
	stopping  chan struct{} // closed for the accepting goroutines
	stopped   bool          // set for the loop

	headers                     map[*proxied]struct{}
	handshakes, linked, closing int // the sockets at each stage of their life
	sending                     int64

	// These are lent to one secureLink at a time.
	plaintext  [ReadSize]byte
	ciphertext [2 * maxWrite]byte
}

func (s *streams) usage() StreamUsage {
	return StreamUsage{
		Unlinked: len(s.headers) + s.handshakes + s.closing,
		Overhead: int64(len(s.headers))*headerBytes + int64(s.handshakes)*handshakeBytes + int64(s.linked+s.closing)*streamBytes,
		Sending:  s.sending,
	}
}

func (s *streams) listen(l net.Listener) {
	s.listeners = append(s.listeners, l)
	s.accepting.Go(func() {
		// Running ahead of the loop would use up the descriptors that the log needs.
		for turn := make(chan struct{}, 1); ; {
			select {
			case turn <- struct{}{}:
			case <-s.stopping:
				return
			}
			socket, err := l.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				s.log.Warn().Err(err).Msg("cannot accept connections")
				time.Sleep(acceptPause)
				<-turn
			default:
				s.mailbox.post(func() { s.admit(socket); <-turn })
			}
		}
	})
}

func (s *streams) stop() {
	s.stopped = true
	close(s.stopping)
	for _, l := range s.listeners {
		_ = l.Close()
	}
	s.accepting.Wait()
}

func (s *streams) add(socket net.Conn, peer access.Peer) {
	t := &stream{all: s, socket: socket, resume: make(chan struct{}, 1)}
	var refusal string
	if t.receiver, refusal = s.handler.Accept(t, peer); t.receiver == nil {
		s.closeSocket(socket, refusal)
		return
	}
	s.linked++
	go t.readAll()
}

// closeSocket works off the loop, since closing a TLS connection writes to it.
func (s *streams) closeSocket(socket net.Conn, message string) {
	s.closing++
	go func() {
		if message != "" {
			_ = socket.SetDeadline(time.Now().Add(lastWriteTime))
			_, _ = io.WriteString(socket, message)
		}
		_ = socket.Close()
		s.mailbox.post(func() { s.closing-- })
	}()
}
