package disk

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

func (f file) Allocate(size, newSize int64) error {
	if newSize-size <= f.fillUpTo {
		return f.fill(size, newSize)
	}
	err := f.call("fallocate", func(fd int) error { return unix.Fallocate(fd, 0, size, newSize-size) })
	if errors.Is(err, errors.ErrUnsupported) {
		return f.fill(size, newSize)
	}
	return markFull(err)
}

// Sync leaves out the file's times, which would cost a second write.
func (f file) Sync() error { return f.call("sync", unix.Fdatasync) }

func (f file) call(op string, call func(fd int) error) error {
	for {
		switch err := call(int(f.Fd())); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &fs.PathError{Op: op, Path: f.Name(), Err: err}
		}
	}
}
