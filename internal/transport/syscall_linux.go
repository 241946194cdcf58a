package transport

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// This is the program's only unsafe code. Package unix has no plain recv or send,
// which skip the checks that read and write make for a file. Neither
// call can block, so the runtime need not be told of them either.

func recv(fd int, p []byte) (int, unix.Errno) { return transfer(unix.SYS_RECVFROM, fd, p, 0) }

func send(fd int, p []byte) (int, unix.Errno) {
	return transfer(unix.SYS_SENDTO, fd, p, unix.MSG_NOSIGNAL)
}

func transfer(call uintptr, fd int, p []byte, flags uintptr) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), flags|unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}
