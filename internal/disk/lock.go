package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrLocked is the refusal of a directory that another process is using.
var ErrLocked = errors.New("is in use by another server")

// Lock claims the directory until the result is closed or the process ends.
// It is the very lock that beanstalkd takes, so each keeps the other out.
func (d Dir) Lock() (io.Closer, error) {
	f, err := os.OpenFile(d.path("lock"), os.O_WRONLY|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	if err := lock(f); err != nil {
		return nil, errors.Join(fmt.Errorf("the directory %s %w", d, err), f.Close())
	}
	return f, nil
}
