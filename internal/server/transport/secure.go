package transport

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
)

// maxEncrypted is the most that one Write takes. A peer that reads as fast as the loop
// encrypts would otherwise keep all others waiting until the end of a huge body.
const maxEncrypted = 16 * maxWrite

// A secureLink puts TLS between a socket that the poller watches and its receiver.
// It is the socket's Receiver and the receiver's Link, and it runs on the loop.
type secureLink struct {
	all      *streams
	tls      *tls.Conn
	records  *recordConn
	socket   Link
	receiver Receiver
	sending  int // its part in streams.sending
	closed   bool
}

// Receive decrypts all the whole records that have come, since no event would
// tell of any that were left inside TLS.
func (l *secureLink) Receive(data []byte, last bool) {
	l.records.supply(data, last)
	for more := true; more && !l.closed; {
		buf := l.all.plaintext[:]
		n, err := l.decrypt(buf)
		more = err == nil
		ended := errors.Is(err, io.EOF)
		if ended {
			l.receiver.HangUp()
		}
		l.receiver.Receive(buf[:n], ended)
		if failed := !more && !ended && !errors.Is(err, errNoInput); failed && !l.closed {
			l.receiver.Broken()
		}
	}
	l.records.supply(nil, last)
	l.countSending() // TLS answers some records itself
}

// decrypt returns an error unless it has filled the buffer.
func (l *secureLink) decrypt(buf []byte) (filled int, err error) {
	for filled < len(buf) && err == nil {
		var n int
		n, err = l.tls.Read(buf[filled:])
		filled += n
	}
	return filled, err
}

func (l *secureLink) HangUp() { l.receiver.HangUp() }
func (l *secureLink) Broken() { l.receiver.Broken() }

func (l *secureLink) Writable() {
	if err := l.flush(); err != nil {
		l.receiver.Broken()
		return
	}
	l.receiver.Writable()
}

// Write encrypts only so much at a time, so that little is left over when the socket is full.
func (l *secureLink) Write(pieces Pieces) (taken int, err error) {
	for pieces.Len() > 0 && taken < maxEncrypted && len(l.records.unsent) == 0 && err == nil {
		l.records.unsent = l.all.ciphertext[:0]
		room := maxWrite
		for i := 0; i < len(pieces) && err == nil; i++ {
			if n := min(room, len(pieces[i])); n > 0 {
				n, err = l.tls.Write(pieces[i][:n])
				pieces[i], room, taken = pieces[i][n:], room-n, taken+n
			}
		}
		err = cmp.Or(err, l.flush())
		l.records.unsent = append([]byte(nil), l.records.unsent...) // the buffer was lent
	}
	return taken, err
}

func (l *secureLink) flush() error {
	n, err := l.socket.Write(Pieces{l.records.unsent})
	if l.records.unsent = l.records.unsent[n:]; len(l.records.unsent) == 0 {
		l.records.unsent = nil
	}
	l.countSending()
	return err
}

func (l *secureLink) countSending() {
	l.all.sending += int64(len(l.records.unsent) - l.sending)
	l.sending = len(l.records.unsent)
}

func (l *secureLink) Sending() int { return l.sending }

// Want reads nothing from a peer that has not taken what was sent, since records that
// TLS answers itself would otherwise pile up without a limit.
func (l *secureLink) Want(read, write bool) {
	l.socket.Want(read && l.sending <= 2*maxWrite, write || l.sending > 0)
}

func (l *secureLink) Descriptor() (int, bool) { return 0, false }

func (l *secureLink) Close() {
	_, _ = l.tls.CloseWrite(), l.flush() // a peer that misses this notice still sees the socket close
	l.records.unsent = nil
	l.countSending()
	l.closed = true
	l.all.linked--
	l.socket.Close()
}
