package cli

import (
	"bytes"
	"fmt"
	"net"
)

// A queueConn fails with the cause if its server answers as an HTTP server does. The
// dashboard's port is easily taken for the queue's, and each reader of replies would
// find another fault in that answer.
type queueConn struct {
	net.Conn
	address  string
	answered bool
}

func (c *queueConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.answered && bytes.HasPrefix(p[:n], []byte("HTTP/")) {
		return 0, fmt.Errorf("%s serves HTTP, not the queue: use the port of the server's -p, which is 11300 by default, or of its --tls-listen", c.address)
	}
	c.answered = c.answered || n > 0
	return n, err
}

// NetConn returns the connection underneath, as that of package tls does.
func (c *queueConn) NetConn() net.Conn { return c.Conn }
