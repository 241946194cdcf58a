package daemon

import (
	"fmt"
	"io"

	"github.com/rs/zerolog"

	"beanpole/internal/disk"
	"beanpole/internal/options"
)

// claim makes the data directory ready for the log to be opened, and locks it.
func claim(o *options.Options, _ zerolog.Logger) (io.Closer, error) {
	dir := disk.Dir(o.Dir)
	if err := dir.Make(); err != nil {
		return nil, err
	}
	return dir.Lock()
}

// explain adds what a user needs to know to an error from opening the log.
func explain(dir string, err error) error {
	if dir == "" {
		return err
	}
	return fmt.Errorf("cannot open the log in %s: %w", dir, err)
}
