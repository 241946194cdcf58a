package client

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/protocol"
)

// replyTimeout is how long a server may be silent when it owes a reply.
const replyTimeout = time.Minute

// A Session offers the standard commands and beanpole's own on one connection.
//
// Package beanstalk refuses the longest names that servers allow. So Use and
// Watch send their commands without that package, and Standard's own Put, Peek,
// Kick and Reserve then act on those.
type Session struct {
	*Conn
	Standard *beanstalk.Conn
	used     string
}

// NewSession takes over a new connection.
func NewSession(conn net.Conn) *Session {
	conn = timeoutConn{conn}
	return &Session{New(conn), beanstalk.NewConn(conn), "default"}
}

// Close closes the connection.
func (s *Session) Close() { _ = s.Standard.Close() }

// Use chooses the tube to put to, peek into and kick.
func (s *Session) Use(tube string) error {
	if err := CheckTube(tube); err != nil || tube == s.used {
		return err
	}
	_, err := s.do(protocol.Using, protocol.Use, tube)
	if err == nil {
		s.used = tube
	}
	return err
}

// Watch chooses, once, the tubes to reserve from.
func (s *Session) Watch(tubes []string) (err error) {
	for _, tube := range tubes {
		if _, err = s.do(protocol.Watching, protocol.Watch, tube); err != nil {
			return err
		}
	}
	if !slices.Contains(tubes, "default") {
		_, err = s.do(protocol.Watching, protocol.Ignore, "default")
	}
	return err
}

// Put adds a job to the used tube. Its times are seconds.
func (s *Session) Put(body []byte, priority, delay, ttr uint32) (id uint64, err error) {
	if body == nil {
		body = []byte{} // for nil, package beanstalk would send no size
	}
	return s.Standard.Put(body, priority, time.Duration(delay)*time.Second, time.Duration(ttr)*time.Second)
}

// Pause keeps workers from a tube. Zero seconds ends a pause. It reports whether the tube was
// neither in use nor paused, for which an older server has only ErrNotFound.
func (s *Session) Pause(tube string, seconds uint32) (unused bool, err error) {
	if err := CheckTube(tube); err != nil {
		return false, err
	}
	length := decimal(uint64(seconds))
	if _, err = s.do(protocol.Paused, protocol.PauseTube, tube, length); !IsNotFound(err) || seconds == 0 {
		return false, err
	}
	if _, err = s.do(protocol.Paused, protocol.SetPause, tube, length); err == ErrUnsupported { //nolint:errorlint // A cluster's error wraps it, and says more.
		return false, ErrNotFound
	}
	return err == nil, err
}

// MaxJobSize returns the size of the largest body that the server takes.
func (s *Session) MaxJobSize() (int, error) {
	stats, err := s.Standard.Stats()
	if err != nil {
		return 0, err
	}
	size, err := strconv.ParseUint(stats["max-job-size"], 10, 31)
	if err != nil {
		return 0, fmt.Errorf("the server's max-job-size: %w", err)
	}
	return int(size), nil
}

// Stats are the values of stats, stats-tube or stats-job, as they were sent.
type Stats map[string]string

// Text returns a value without the quotes that a server may have given it.
func (s Stats) Text(key string) string {
	if text, err := strconv.Unquote(s[key]); err == nil && strings.HasPrefix(s[key], `"`) {
		return text
	}
	return s[key]
}

// Number returns a counter, or zero if the server has none by that name.
func (s Stats) Number(key string) uint64 {
	n, _ := strconv.ParseUint(s[key], 10, 64)
	return n
}

// A timeoutConn gives up on a server that has hung.
type timeoutConn struct{ net.Conn }

func (c timeoutConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(replyTimeout)) // if this fails, so does the read
	return c.Conn.Read(p)
}

func (c timeoutConn) Write(p []byte) (n int, err error) {
	// In pieces, so that a large body may take as long as it keeps moving.
	for piece := range slices.Chunk(p, 256<<10) {
		_ = c.SetWriteDeadline(time.Now().Add(replyTimeout))
		written, err := c.Conn.Write(piece)
		if n += written; err != nil {
			return n, err
		}
	}
	return n, nil
}
