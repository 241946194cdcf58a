package transport

import (
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// idleRead is the size of the buffer that a stream waits with. A stream that
	// fills it gets a large buffer, for as long as its reads stay that large.
	idleRead = 512
	// busyRead is the size of the large buffer. No read of TLS brings more, and a
	// client that falls silent may be left holding it.
	busyRead = 16 << 10
	maxWrite = 64 << 10
)

var readBuffers = sync.Pool{New: func() any { return new([busyRead]byte) }}

// A stream is the link of a net.Conn. One goroutine reads it, and each write has
// a goroutine of its own. Only the loop uses the fields below resume.
type stream struct {
	all    *streams
	socket net.Conn
	resume chan struct{} // lets the reader go on; closed with the stream

	receiver Receiver
	sending  int  // the size of the write that is under way
	parked   bool // the reader is waiting for resume
	closed   bool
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
	if !t.all.mailbox.post(func() { t.received(buf[:n], err) }) || err != nil {
		return n, false
	}
	_, more = <-t.resume
	return n, more
}

func (t *stream) received(data []byte, err error) {
	last := errors.Is(err, io.EOF)
	switch {
	case t.closed || t.all.stopped:
		return
	case last:
		t.receiver.HangUp()
	case err != nil:
		t.receiver.Broken()
		return
	}
	t.parked = true
	t.receiver.Receive(data, last)
}

func (t *stream) Want(read, _ bool) {
	if read && t.parked {
		t.parked = false
		t.resume <- struct{}{}
	}
}

func (t *stream) Write(pieces Pieces) (int, error) {
	if t.sending > 0 {
		return 0, nil
	}
	pieces = pieces.Prefix(maxWrite)
	p := slices.Concat(pieces[:]...)
	t.setSending(len(p))
	go func() {
		_, err := t.socket.Write(p)
		if !t.all.mailbox.post(func() { t.written(err) }) {
			_ = t.socket.Close()
		}
	}()
	return len(p), nil
}

func (t *stream) Sending() int { return t.sending }

func (t *stream) Descriptor() (int, bool) { return 0, false }

func (t *stream) setSending(n int) {
	t.all.sending += int64(n - t.sending)
	t.sending = n
}

func (t *stream) written(err error) {
	t.setSending(0)
	switch {
	case t.closed:
	case err != nil:
		t.receiver.Broken()
	default:
		t.receiver.Writable()
	}
}

func (t *stream) Close() {
	t.closed = true
	close(t.resume)
	t.all.linked--
	if t.all.stopped && t.sending > 0 { // a reply to the last pass is on its way
		time.AfterFunc(lastWriteTime, func() { _ = t.socket.Close() })
		return
	}
	t.setSending(0)
	t.all.closeSocket(t.socket, "")
}
