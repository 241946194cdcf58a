package disk

import (
	"errors"
	"fmt"
	"os"
)

// ErrLocked is the refusal of a directory that another process is using.
var ErrLocked = errors.New("is in use by another server")

// Lock claims the directory until the result is closed or the process ends.
// It is the very lock that beanstalkd takes, so each keeps the other out.
func (d Dir) Lock() (*os.File, error) {
	f, err := os.OpenFile(d.path("lock"), os.O_WRONLY|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	if err := d.Relock(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Relock takes the lock through a file that Lock returned before an exec. Linux
// before 5.11 may have dropped it there.
func (d Dir) Relock(f *os.File) error {
	if err := lock(f); err != nil {
		return fmt.Errorf("the directory %s %w", d, err)
	}
	return nil
}
