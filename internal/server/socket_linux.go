package server

import (
	"errors"

	"golang.org/x/sys/unix"
)

// A socket is the link of a connection that epoll watches.
type socket struct {
	poller *epoll
	conn   *conn
	fd     int
	events uint32 // the ones asked for
}

func (k *socket) ready(events uint32) {
	s, c := k.poller.server, k.conn
	s.touch(c)
	if k.events&unix.EPOLLIN == 0 || events&(unix.EPOLLIN|hangUps) == 0 {
		return
	}
	buf := k.poller.buf
	n, err := unix.Read(k.fd, buf)
	switch {
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
	case err != nil:
		s.drop(c)
	default:
		// After a hang-up all input has arrived, so a short read is the last.
		if c.drained = n == 0 || c.hungUp && n < len(buf); c.drained {
			s.hangUp(c)
		}
		s.receive(c, buf[:n])
	}
}

func (k *socket) write(p []byte) (int, error) {
	n, err := unix.Write(k.fd, p)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return 0, nil
	}
	return n, err
}

func (k *socket) want(read, write bool) {
	var events uint32
	if read {
		events |= unix.EPOLLIN
	}
	if write {
		events |= unix.EPOLLOUT
	}
	if !k.conn.hungUp {
		events |= unix.EPOLLRDHUP
	}
	if events != k.events {
		k.events = events
		_ = k.poller.control(unix.EPOLL_CTL_MOD, k.fd, events) // cannot fail: the socket is in the set
	}
}

func (k *socket) close() {
	k.poller.sockets[k.fd] = nil
	_ = unix.Close(k.fd)
}
