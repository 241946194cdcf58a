//go:build unix

package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Sync makes the directory's list of files durable.
func (d Dir) Sync() error {
	f, err := os.Open(string(d))
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Find fails if there is no such file. After a stat, Linux would give the file a new time
// at its next write, however soon, which a sync may then have to write too.
func (d Dir) Find(name string) error {
	// Access leaves the process's capabilities out, so its refusal tells nothing.
	if err := unix.Access(d.path(name), unix.F_OK); err != nil && !errors.Is(err, unix.EACCES) && !errors.Is(err, unix.EINTR) {
		return &fs.PathError{Op: "find", Path: d.path(name), Err: err}
	}
	return nil
}

// Free returns the space that is left for users other than root.
func (d Dir) Free() (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(string(d), &stat)
	return freeBytes(&stat), err
}

func freeBytes(stat *unix.Statfs_t) int64 {
	return max(0, int64(stat.Bavail)) * blockSize(stat)
}

func isFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

func lock(f *os.File) error {
	switch err := unix.FcntlFlock(f.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); {
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EACCES):
		return ErrLocked
	case err != nil:
		return fmt.Errorf("cannot be locked: %w", err)
	}
	return nil
}
