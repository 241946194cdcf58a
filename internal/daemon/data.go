package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rs/zerolog"

	"beanpole/internal/datadir"
	"beanpole/internal/disk"
	"beanpole/internal/journal"
	"beanpole/internal/options"
)

// claim makes the data directory ready for the log to be opened, and locks it.
func claim(ctx context.Context, o *options.Options, log zerolog.Logger) (io.Closer, error) {
	dir := disk.Dir(o.Dir)
	if err := dir.Make(); err != nil {
		return nil, err
	}
	lock, err := dir.Lock()
	if err != nil {
		return nil, err
	}
	if err := datadir.Prepare(ctx, o.Dir, o.SegmentSize, log); err != nil {
		return nil, errors.Join(explain(o.Dir, err), lock.Close())
	}
	return lock, nil
}

// explain adds what a user needs to know to an error from opening the log.
func explain(dir string, err error) error {
	var advice string
	switch {
	case dir == "":
		return err
	case journal.Damaged(err):
		advice = "; nothing was changed; to save all that is intact, run: beanpole repair " + dir
	case errors.Is(err, datadir.ErrTwoLogs):
		advice = "; nothing was changed; move those files away, or to keep the jobs of both, run: beanpole repair " + dir
	}
	return fmt.Errorf("cannot open the log in %s: %w%s", dir, err, advice)
}
