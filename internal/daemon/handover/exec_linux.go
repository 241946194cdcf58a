package handover

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Signals ask for an upgrade in place.
var Signals = []os.Signal{unix.SIGUSR2}

// Keep returns a second descriptor of a listener, which stays open whatever becomes
// of the first.
func Keep(l net.Listener) (descriptor int, err error) {
	raw, err := l.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	var dupErr error
	err = raw.Control(func(fd uintptr) { descriptor, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 3) })
	return descriptor, errors.Join(err, dupErr)
}

// Open returns a listener on a socket that was handed over. The Descriptor stays
// open, for the next upgrade.
func (l Listener) Open() (net.Listener, error) {
	unix.CloseOnExec(l.Descriptor)
	second, err := unix.FcntlInt(uintptr(l.Descriptor), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(second), string(l.Role))
	defer file.Close()
	listener, err := net.FileListener(file)
	if socket, ok := listener.(*net.UnixListener); ok {
		socket.SetUnlinkOnClose(l.OwnsFile)
	}
	return listener, err
}

// LockFile returns the lock that was handed over.
func (r *Received) LockFile() *os.File {
	unix.CloseOnExec(r.Lock)
	return os.NewFile(uintptr(r.Lock), "lock")
}

// An Outgoing is a handover that is being written. The caller adds its state.
type Outgoing struct {
	*bufio.Writer
	file     *os.File
	manifest Manifest
}

// CreateDraft returns a file in memory for the state that can be written before a handover begins.
func CreateDraft() (*os.File, error) { return createInMemory() }

func createInMemory() (*os.File, error) {
	descriptor, err := unix.MemfdCreate("beanpole-handover", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(descriptor), "the handover"), nil
}

// Create begins a handover. Its draft must have been written, and stays the caller's to close.
func Create(manifest Manifest, draft *os.File) (*Outgoing, error) {
	if _, err := draft.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	file, err := createInMemory()
	if err != nil {
		return nil, err
	}
	manifest.Version, manifest.Draft = Version, int(draft.Fd())
	o := &Outgoing{file: file, manifest: manifest}
	o.Writer = bufio.NewWriterSize(o.file, 64<<10)
	_ = json.NewEncoder(o).Encode(manifest) // a failure to write comes back from Flush
	return o, nil
}

// Close frees the memory of a handover that did not happen.
func (o *Outgoing) Close() error { return o.file.Close() }

// Exec makes this process the successor, with the same arguments. The manifest's
// descriptors and the given ones stay open. It returns only if it has failed.
func (o *Outgoing) Exec(next *Successor, descriptors []int) error {
	if err := o.Flush(); err != nil {
		return err
	}
	if _, err := o.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if !isAt(next.path, next.file) {
		return fmt.Errorf("%s has changed since it was checked", next.path)
	}
	own := int(o.file.Fd())
	descriptors = append(descriptors, own, o.manifest.Draft)
	if o.manifest.Lock != 0 {
		descriptors = append(descriptors, o.manifest.Lock)
	}
	for _, l := range o.manifest.Listeners {
		descriptors = append(descriptors, l.Descriptor)
	}

	defer holdSignals()()
	setFlags(descriptors, 0)
	defer setFlags(descriptors, unix.FD_CLOEXEC)
	return os.NewSyscallError("execve", unix.Exec(next.path, os.Args, append(os.Environ(), fileVariable+"="+strconv.Itoa(own))))
}

// holdSignals keeps signals pending across an exec on this thread. The next program
// gets SIGUSR1 and SIGUSR2 once it asks for them. Its runtime lets the other two
// through earlier, so they may end it, but they are not lost.
func holdSignals() (release func()) {
	var held, old unix.Sigset_t
	for _, signal := range []unix.Signal{unix.SIGUSR1, unix.SIGUSR2, unix.SIGINT, unix.SIGTERM} {
		held.Val[0] |= 1 << (signal - 1)
	}
	runtime.LockOSThread()
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &held, &old) // fails only for bad arguments
	return func() {
		_ = unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil)
		runtime.UnlockOSThread()
	}
}

func setFlags(descriptors []int, flags int) {
	for _, fd := range descriptors {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFD, flags) // fails only for a closed descriptor
	}
}
