package server

import "golang.org/x/sys/unix"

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
	switch n, errno := recv(k.fd, buf); {
	case errno == unix.EAGAIN:
	case errno != 0:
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
	n, errno := send(k.fd, p)
	if errno != 0 && errno != unix.EAGAIN {
		return 0, errno
	}
	return n, nil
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
