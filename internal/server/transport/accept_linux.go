package transport

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"beanpole/internal/config/access"
)

// maxAccepts is the most connections that a listener brings in one pass.
const maxAccepts = 256

// An acceptor is a listening socket.
type acceptor struct {
	fd       int
	listener net.Listener // if it has to stay open
	// Accepted sockets inherit the listener's options, but those that were
	// already queued when it got them need their own.
	untuned bool
}

// listen takes a TCP socket away from the runtime, whose own poller would
// otherwise wake a thread for every connection.
func (p *epoll) listen(l net.Listener) (adopted bool, err error) {
	socket, ok := l.(syscall.Conn)
	if !ok {
		return false, nil
	}
	a := &acceptor{}
	if a.fd, err = duplicate(socket); err != nil {
		return false, err
	}
	p.listeners = append(p.listeners, a)
	if _, a.untuned = l.Addr().(*net.TCPAddr); a.untuned {
		err = errors.Join(tune(a.fd), l.Close())
	} else {
		a.listener = l // closing it removes the socket's file, if it made one
	}
	return true, errors.Join(err, p.control(unix.EPOLL_CTL_ADD, a.fd, unix.EPOLLIN))
}

func duplicate(socket syscall.Conn) (fd int, err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	var dupErr error
	err = raw.Control(func(original uintptr) { fd, dupErr = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(err, dupErr)
}

func (p *epoll) accept(a *acceptor) {
	for range maxAccepts {
		// Unlike unix.Accept4, this makes no second call to learn the protocol.
		fd, address, err := syscall.Accept4(a.fd, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
		switch {
		case errors.Is(err, unix.EAGAIN):
			a.untuned = false
			return
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.ECONNABORTED):
			continue
		case err != nil:
			p.pause(a, err)
			return
		}
		if a.untuned {
			_ = tune(fd) // the socket works without these options
		}
		if peer := peerOf(address); p.streams.isProxy(peer) {
			p.lend(fd, peer)
		} else {
			p.add(fd, access.Peer{Address: peer})
		}
	}
}

// lend has a goroutine read a socket's PROXY header. The socket comes back through admit.
func (p *epoll) lend(fd int, peer netip.AddrPort) {
	file := os.NewFile(uintptr(fd), "")
	conn, err := net.FileConn(file)
	_ = file.Close() // the socket stays open through its duplicate
	if err != nil {
		p.log.Warn().Err(err).Msg("cannot accept connections")
		return
	}
	p.streams.admitFrom(conn, access.Peer{Address: peer})
}

func (p *epoll) admit(conn net.Conn, peer access.Peer) bool {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	fd, err := duplicate(socket)
	if err != nil {
		return false
	}
	_ = conn.Close() // the socket stays open through its duplicate
	p.add(fd, peer)
	return true
}

func (p *epoll) pause(a *acceptor, cause error) {
	p.log.Warn().Err(cause).Msg("cannot accept connections")
	// Changing the events of a descriptor that is in the set cannot fail.
	_ = p.control(unix.EPOLL_CTL_MOD, a.fd, 0)
	time.AfterFunc(acceptPause, func() {
		p.mailbox.post(func() { _ = p.control(unix.EPOLL_CTL_MOD, a.fd, unix.EPOLLIN) })
	})
}

func (p *epoll) add(fd int, peer access.Peer) {
	sock, err := p.watch(fd)
	if err != nil {
		p.log.Warn().Err(err).Msg("cannot accept connections")
		_ = unix.Close(fd)
		return
	}
	var refusal string
	if sock.receiver, refusal = p.handler.Accept(sock, peer); sock.receiver == nil {
		_, _ = sock.Write(Pieces{[]byte(refusal)})
		sock.Close()
	}
}

func (p *epoll) adopt(fd int, r Receiver) (Link, error) {
	unix.CloseOnExec(fd)
	sock, err := p.watch(fd)
	if err != nil {
		return nil, err
	}
	sock.receiver = r
	return sock, nil
}

func (p *epoll) take(conn net.Conn, r Receiver) (Link, error) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	fd, err := duplicate(socket)
	if err != nil {
		return nil, err
	}
	link, err := p.adopt(fd, r)
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	_ = conn.Close() // the socket stays open through its duplicate
	return link, nil
}

// watch returns a socket that still needs its receiver.
func (p *epoll) watch(fd int) (*socket, error) {
	sock := &socket{poller: p, fd: fd, events: unix.EPOLLIN | unix.EPOLLRDHUP}
	if err := p.control(unix.EPOLL_CTL_ADD, fd, sock.events); err != nil {
		return nil, err
	}
	for fd >= len(p.sockets) {
		p.sockets = append(p.sockets, nil)
	}
	p.sockets[fd] = sock
	return sock, nil
}

func peerOf(address syscall.Sockaddr) netip.AddrPort {
	switch a := address.(type) {
	case *syscall.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *syscall.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}
