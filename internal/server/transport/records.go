package transport

import (
	"crypto/tls"
	"io"
	"net"
	"os"
)

// NewTLSListener is like tls.NewListener. Where there is epoll, its connections need no
// goroutine after their handshake.
func NewTLSListener(inner net.Listener, config *tls.Config) net.Listener {
	return tls.NewListener(recordListener{inner}, config)
}

type recordListener struct{ net.Listener }

func (l recordListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &recordConn{Conn: socket}, nil
}

// errNoInput is a timeout, since that is the one error after which TLS can read on.
var errNoInput = os.ErrDeadlineExceeded

// A recordConn carries the records of TLS. It is its Conn until it is detached. From
// then on it never blocks: it reads what was supplied, and gathers what is written.
type recordConn struct {
	net.Conn
	detached bool

	input  []byte
	last   bool
	unsent []byte
}

func (c *recordConn) supply(input []byte, last bool) { c.input, c.last = input, last }

func (c *recordConn) Read(p []byte) (int, error) {
	switch {
	case !c.detached:
		return c.Conn.Read(p)
	case len(c.input) > 0:
		n := copy(p, c.input)
		c.input = c.input[n:]
		return n, nil
	case c.last:
		return 0, io.EOF
	}
	return 0, errNoInput
}

func (c *recordConn) Write(p []byte) (int, error) {
	if !c.detached {
		return c.Conn.Write(p)
	}
	c.unsent = append(c.unsent, p...)
	return len(p), nil
}
