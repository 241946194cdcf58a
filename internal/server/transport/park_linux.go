package transport

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A parker waits for an epoll's events in Go's own poller, so that the loop's thread runs other
// goroutines meanwhile. In a blocking call it would keep its processor until the runtime took that away.
type parker struct {
	file *os.File
	raw  syscall.RawConn
}

func newParker(epollFD int) (*parker, error) {
	fd, err := unix.FcntlInt(uintptr(epollFD), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	if err := unix.SetNonblock(fd, true); err != nil { // which has package os poll it
		return nil, errors.Join(os.NewSyscallError("fcntl", err), unix.Close(fd))
	}
	p := &parker{file: os.NewFile(uintptr(fd), "epoll")}
	if p.raw, err = p.file.SyscallConn(); err != nil {
		return nil, errors.Join(err, p.file.Close())
	}
	return p, nil
}

// wait fills in the events, and returns how many there are.
func (p *parker) wait(epollFD int, events []unix.EpollEvent, timeout time.Duration) (n int, err error) {
	var errno unix.Errno
	look := func(uintptr) (done bool) {
		n, errno = readyEvents(epollFD, events)
		return n > 0 || errno != 0
	}
	if timeout != 0 {
		var deadline time.Time
		if timeout != Forever {
			deadline = time.Now().Add(timeout)
		}
		if err = p.file.SetReadDeadline(deadline); err == nil {
			err = p.raw.Read(look)
		}
	}
	// The process may have been stopped for long, so a timeout too ends with a look.
	if timeout == 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		look(0)
		err = nil
	}
	if errno != 0 {
		return 0, os.NewSyscallError("epoll_wait", errno)
	}
	return n, err
}
