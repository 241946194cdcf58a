package transport

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// This is the program's only unsafe code. Package unix has no plain recv or send,
// which skip the checks that read and write make for a file. None of
// these calls can block, so the runtime need not be told of them either.

func recv(fd int, p []byte) (int, unix.Errno) { return transfer(unix.SYS_RECVFROM, fd, p, 0) }

func send(fd int, p []byte) (int, unix.Errno) {
	return transfer(unix.SYS_SENDTO, fd, p, unix.MSG_NOSIGNAL)
}

func sendPieces(fd int, pieces *Pieces) (int, unix.Errno) {
	if len(pieces[0]) == pieces.Len() {
		return send(fd, pieces[0])
	}
	var vectors [len(pieces)]unix.Iovec
	for i, piece := range pieces {
		vectors[i].Base = unsafe.SliceData(piece)
		vectors[i].SetLen(len(piece))
	}
	message := unix.Msghdr{Iov: &vectors[0]}
	message.SetIovlen(len(vectors))
	n, _, errno := unix.RawSyscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}

func transfer(call uintptr, fd int, p []byte, flags uintptr) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), flags|unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}

// readyEvents is epoll_wait without waiting.
func readyEvents(epollFD int, events []unix.EpollEvent) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(epollFD), uintptr(unsafe.Pointer(unsafe.SliceData(events))), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}
