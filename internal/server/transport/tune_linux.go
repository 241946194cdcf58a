package transport

import (
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// tune sets the options of a TCP socket, or of a listener for those that it accepts.
func tune(fd int) error {
	// Multipath TCP lacks this option, and a listener that was passed in may be of that kind.
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(maxSilence().Milliseconds()))
	return os.NewSyscallError("setsockopt", errors.Join(
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, int(keepAlive.Idle/time.Second)),
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, int(keepAlive.Interval/time.Second)),
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPCNT, keepAlive.Count),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1),
	))
}

func tuneStream(socket *net.TCPConn) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var tuneErr error
	err = raw.Control(func(fd uintptr) { tuneErr = tune(int(fd)) })
	return errors.Join(err, tuneErr)
}

// maxSilence is when keepalive gives up. Keepalive does not run while sent data
// awaits its acknowledgement, so that wait is given the same limit.
func maxSilence() time.Duration {
	return keepAlive.Idle + time.Duration(keepAlive.Count)*keepAlive.Interval
}
