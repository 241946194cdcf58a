package transport

import (
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"
)

const (
	maxEvents = 1024
	hangUps   = unix.EPOLLRDHUP | unix.EPOLLHUP | unix.EPOLLERR

	// yieldInterval is a little under the 10 ms after which the runtime preempts a goroutine.
	yieldInterval = 8 * time.Millisecond
)

// epoll is the poller that watches sockets itself. It is level-triggered, so a
// command costs one read and one write, and no change of interest.
type epoll struct {
	handler Handler
	streams *streams
	mailbox *mailbox
	log     zerolog.Logger

	fd        int
	parker    *parker // nil unless Config.Parks
	wakeFD    int
	listeners []*acceptor
	sockets   []*socket // by descriptor
	events    []unix.EpollEvent
	buf       []byte
	yielded   time.Time
}

func newPoller(handler Handler, streams *streams, mailbox *mailbox, config Config) (poller, error) {
	p := &epoll{handler: handler, streams: streams, mailbox: mailbox, log: config.Log, events: make([]unix.EpollEvent, maxEvents), buf: make([]byte, ReadSize)}
	var err error
	if p.fd, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	if p.wakeFD, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return nil, errors.Join(os.NewSyscallError("eventfd", err), unix.Close(p.fd))
	}
	// Edge-triggered, each write is one event, and the counter need never be read.
	if err := p.control(unix.EPOLL_CTL_ADD, p.wakeFD, unix.EPOLLIN|unix.EPOLLET); err != nil {
		return nil, errors.Join(err, p.close())
	}
	if config.Parks {
		if p.parker, err = newParker(p.fd); err != nil {
			return nil, errors.Join(err, p.close())
		}
	}
	return p, nil
}

func (p *epoll) control(op, fd int, events uint32) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(p.fd, op, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)}))
}

func (p *epoll) wake() {
	one := [8]byte{1}
	_, _ = unix.Write(p.wakeFD, one[:]) // fails only if the counter is full, after 2^56 wakes or more
}

func (p *epoll) close() error {
	err := errors.Join(unix.Close(p.fd), unix.Close(p.wakeFD))
	if p.parker != nil {
		err = errors.Join(err, p.parker.file.Close())
	}
	for _, a := range p.listeners {
		err = errors.Join(err, unix.Close(a.fd))
		if a.listener != nil {
			err = errors.Join(err, a.listener.Close())
		}
	}
	return err
}

func (p *epoll) wait(timeout time.Duration) error {
	if err := p.poll(timeout); err != nil {
		return err
	}
	accepted := false
	for _, e := range p.events {
		for _, a := range p.listeners {
			if a.fd == int(e.Fd) {
				accepted = true
				p.accept(a)
			}
		}
	}
	if accepted {
		// A new client may have sent its commands, or even left, before these events.
		if err := p.poll(0); err != nil {
			return err
		}
	}
	for _, e := range p.events {
		if sock := p.socket(e); sock != nil && e.Events&hangUps != 0 {
			sock.hangUp()
		}
	}
	return nil
}

func (p *epoll) poll(timeout time.Duration) error {
	if p.parker != nil {
		n, err := p.parker.wait(p.fd, p.events[:maxEvents], timeout)
		p.events = p.events[:n]
		return err
	}
	if timeout != 0 {
		p.maybeYield()
	}
	milliseconds := -1
	if timeout != Forever {
		// The kernel may oversleep by a thousandth of a timeout, so a long one
		// stops short, and the next pass waits for the rest.
		timeout = min(timeout-timeout/500, 24*time.Hour)
		milliseconds = int((timeout + time.Millisecond - 1) / time.Millisecond)
	}
	n, err := unix.EpollWait(p.fd, p.events[:maxEvents], milliseconds)
	if p.events = p.events[:max(n, 0)]; errors.Is(err, unix.EINTR) {
		// The process may have been stopped for long. No timer must fire before the loop
		// knows who has left meanwhile.
		return p.poll(0)
	}
	return os.NewSyscallError("epoll_wait", err)
}

// maybeYield keeps a busy loop from being preempted, since a system call does not count as a
// break. After each preemption, the runtime's monitor thread goes back to waking every 20 µs.
func (p *epoll) maybeYield() {
	if time.Since(p.yielded) > yieldInterval {
		runtime.Gosched()
		p.yielded = time.Now()
	}
}

func (p *epoll) socket(e unix.EpollEvent) *socket {
	if int(e.Fd) < len(p.sockets) {
		return p.sockets[e.Fd]
	}
	return nil
}

// read starts with the sockets that have hung up: a client that closes one connection
// and then asks on another must find the first one gone.
func (p *epoll) read() {
	for _, hungUp := range [...]bool{true, false} {
		for _, e := range p.events {
			if sock := p.socket(e); sock != nil && (e.Events&hangUps != 0) == hungUp {
				sock.ready(e.Events)
			}
		}
	}
}
