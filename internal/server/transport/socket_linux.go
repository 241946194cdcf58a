package transport

import "golang.org/x/sys/unix"

// A socket is the link of a connection that epoll watches.
type socket struct {
	poller   *epoll
	receiver Receiver
	fd       int
	events   uint32 // the ones asked for; with none, the socket is not in epoll's set
	hungUp   bool
}

func (k *socket) hangUp() {
	k.hungUp = true
	k.receiver.HangUp()
}

func (k *socket) ready(events uint32) {
	if events&unix.EPOLLOUT != 0 {
		k.receiver.Writable()
	}
	if k.events&unix.EPOLLIN == 0 || events&(unix.EPOLLIN|hangUps) == 0 {
		return
	}
	buf := k.poller.buf
	switch n, errno := recv(k.fd, buf); {
	case errno == unix.EAGAIN:
	case errno != 0:
		k.receiver.Broken()
	default:
		// After a hang-up all input has arrived, so a short read is the last.
		last := n == 0 || k.hungUp && n < len(buf)
		if last {
			k.hangUp()
		}
		k.receiver.Receive(buf[:n], last)
	}
}

func (k *socket) Write(pieces Pieces) (int, error) {
	n, errno := sendPieces(k.fd, &pieces)
	if errno != 0 && errno != unix.EAGAIN {
		return 0, errno
	}
	return n, nil
}

func (k *socket) Sending() int { return 0 }

func (k *socket) Descriptor() (int, bool) { return k.fd, true }

func (k *socket) Want(read, write bool) {
	var events uint32
	if read {
		events |= unix.EPOLLIN
	}
	if write {
		events |= unix.EPOLLOUT
	}
	if !k.hungUp {
		events |= unix.EPOLLRDHUP
	}
	// epoll reports a reset whether it was asked for or not. A socket that wants
	// nothing must therefore leave the set, or the loop would never sleep.
	op := unix.EPOLL_CTL_MOD
	switch {
	case events == k.events:
		return
	case events == 0:
		op = unix.EPOLL_CTL_DEL
	case k.events == 0:
		op = unix.EPOLL_CTL_ADD
	}
	k.events = events
	if err := k.poller.control(op, k.fd, events); err != nil {
		k.poller.mailbox.post(k.fail) // not at once: the receiver is in the middle of a call
	}
}

func (k *socket) fail() {
	if k.poller.sockets[k.fd] == k {
		k.receiver.Broken()
	}
}

func (k *socket) Close() {
	// Closing alone leaves the socket in epoll's set while a child that is being
	// started holds it too. Its events would then go to the next socket of this number.
	if k.events != 0 {
		_ = k.poller.control(unix.EPOLL_CTL_DEL, k.fd, 0)
	}
	k.poller.sockets[k.fd], k.events = nil, 0 // ready, which may be the caller, must not read on
	_ = unix.Close(k.fd)
}
