package server

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"beanpole/internal/access"
)

const (
	// idleRead is the buffer that a stream waits with. One that fills it gets a
	// large one, for as long as it keeps that busy.
	idleRead = 512
	// busyRead is the large one. No read of TLS brings more, and a client that
	// falls silent may be left with it.
	busyRead = 16 << 10
	maxWrite = 64 << 10
	// lastWriteTime is how long the last words to a stream may take to leave.
	lastWriteTime = time.Second
	// streamBytes covers a goroutine, its buffer and those of TLS.
	streamBytes = 64 << 10
	// handshakeBytes adds the longest message that TLS will wait for the end of.
	handshakeBytes = streamBytes + 256<<10
)

var readBuffers = sync.Pool{New: func() any { return new([busyRead]byte) }}

// streams is the transport for any net.Listener: goroutines do the blocking
// reads and writes, and feed the loop through its mailbox.
type streams struct {
	listeners []net.Listener
	accepting sync.WaitGroup
	stopped   chan struct{}

	shaking, linked, closing int // the sockets at each stage of their life
}

// held estimates the memory that the streams take, without their replies.
func (t *streams) held() int64 {
	return int64(t.shaking)*handshakeBytes + int64(t.linked+t.closing)*streamBytes
}

func (t *streams) listen(s *Server, l net.Listener) {
	t.listeners = append(t.listeners, l)
	t.accepting.Go(func() {
		// Running ahead of the loop would use up the descriptors that the log needs.
		for turn := make(chan struct{}, 1); ; {
			select {
			case turn <- struct{}{}:
			case <-t.stopped:
				return
			}
			socket, err := l.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				s.troubles.Warn().Err(err).Msg("cannot accept connections")
				time.Sleep(acceptPause)
				<-turn
			default:
				s.mailbox.post(func() { s.greet(socket); <-turn })
			}
		}
	})
}

func (t *streams) stop() {
	close(t.stopped)
	for _, l := range t.listeners {
		_ = l.Close()
	}
	t.accepting.Wait()
}

// A stream is the link of a net.Conn. Its flags belong to the loop.
type stream struct {
	server *Server
	socket net.Conn
	conn   *conn
	resume chan struct{} // lets the reader go on; closed with the stream

	parked bool // the reader is waiting for resume
}

func (s *Server) addStream(socket net.Conn, peer access.Peer) {
	t := &stream{server: s, socket: socket, resume: make(chan struct{}, 1)}
	var lastWords string
	if t.conn, lastWords = s.accept(t, peer); t.conn != nil {
		s.streams.linked++
		go t.readAll()
		return
	}
	s.dismiss(socket, lastWords)
}

// dismiss closes a socket off the loop, since closing a TLS connection writes to it.
func (s *Server) dismiss(socket net.Conn, lastWords string) {
	s.streams.closing++
	go func() {
		if lastWords != "" {
			_ = socket.SetDeadline(time.Now().Add(lastWriteTime))
			_, _ = io.WriteString(socket, lastWords)
		}
		_ = socket.Close()
		s.mailbox.post(func() { s.streams.closing-- })
	}()
}

func (t *stream) readAll() {
	small := make([]byte, idleRead)
	for n, ok := 0, true; ok; {
		if n < idleRead {
			n, ok = t.read(small)
			continue
		}
		large := readBuffers.Get().(*[busyRead]byte)
		if n, ok = t.read(large[:]); ok {
			readBuffers.Put(large)
		}
	}
}

// read lends the loop one read's bytes, and waits until it wants more.
func (t *stream) read(buf []byte) (n int, more bool) {
	n, err := t.socket.Read(buf)
	if !t.server.mailbox.post(func() { t.received(buf[:n], err) }) || err != nil {
		return n, false
	}
	_, more = <-t.resume
	return n, more
}

func (t *stream) received(data []byte, err error) {
	s, c := t.server, t.conn
	switch {
	case c.closed || s.stopping:
		return
	case errors.Is(err, io.EOF):
		c.drained = true
		s.hangUp(c)
	case err != nil:
		s.drop(c)
		return
	}
	t.parked = true
	s.receive(c, data)
}

func (t *stream) want(read, _ bool) {
	if read && t.parked {
		t.parked = false
		t.resume <- struct{}{}
	}
}

func (t *stream) write(p []byte) (int, error) {
	if t.conn.sending > 0 {
		return 0, nil
	}
	p = bytes.Clone(p[:min(len(p), maxWrite)])
	t.setSending(len(p))
	go func() {
		_, err := t.socket.Write(p)
		if !t.server.mailbox.post(func() { t.written(err) }) {
			_ = t.socket.Close()
		}
	}()
	return len(p), nil
}

func (t *stream) setSending(n int) {
	t.server.buffers.held += int64(n - t.conn.sending)
	t.conn.sending = n
}

func (t *stream) written(err error) {
	t.setSending(0)
	switch {
	case t.conn.closed:
	case err != nil:
		t.server.drop(t.conn)
	default:
		t.conn.holdingSince = 0
		t.server.touch(t.conn)
	}
}

func (t *stream) close() {
	close(t.resume)
	t.server.streams.linked--
	if t.server.stopping && t.conn.sending > 0 {
		time.AfterFunc(lastWriteTime, func() { _ = t.socket.Close() })
		return
	}
	t.setSending(0)
	t.server.dismiss(t.socket, "")
}
