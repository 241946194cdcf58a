package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"

	"beanpole/internal/config/options"
	"beanpole/internal/storage/datadir"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/wal"
)

// claim makes the data directory, and locks it.
func claim(dir disk.Dir) (*os.File, error) {
	if err := dir.Make(); err != nil {
		return nil, err
	}
	return dir.Lock()
}

func logDir(o *options.Options) wal.Dir {
	if o.SyncInterval == 0 || o.SyncPuts {
		return disk.Filled{Dir: disk.Dir(o.Dir)}
	}
	return disk.Dir(o.Dir)
}

// prepare makes a locked directory ready for a single server's log to be opened.
func prepare(ctx context.Context, o *options.Options, log zerolog.Logger) error {
	switch member, err := datadir.IsMember(o.Dir); {
	case err != nil:
		return explainMember(err)
	case member:
		return fmt.Errorf("%s belongs to a node of a cluster; start it with --node and --peers, "+
			"or to serve its jobs alone, run: beanpole cluster export %[1]s NEWDIR", o.Dir)
	}
	if err := datadir.Prepare(ctx, o.Dir, o.SegmentSize, log); err != nil {
		return explain(o.Dir, err)
	}
	return nil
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
