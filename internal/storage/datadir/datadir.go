// Package datadir does the work on a data directory that replaces its files:
// importing beanstalkd's binlog, and repair. Both keep the originals, and may
// be killed at any point. The caller must hold the directory's lock.
package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster/store"
	"beanpole/internal/payload"
	"beanpole/internal/storage/binlog"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
)

// ErrTwoLogs is returned for a directory with both a log and a binlog that has
// jobs. They are not merged unasked, since their ids may collide.
var ErrTwoLogs = errors.New("beanstalkd has run here since the switch, and left jobs in binlog files beside beanpole's log")

// contents are the names of the files that hold jobs.
type contents struct {
	log, binlog []string
}

func (c contents) all() []string { return slices.Concat(c.log, c.binlog) }

// finishAndList finishes any swap that was cut short, and lists the directory.
func finishAndList(dir string) (c contents, err error) {
	if err := finishSwap(dir); err != nil {
		return c, fmt.Errorf("cannot finish an import or repair that was cut short: %w", err)
	}
	names, err := disk.Dir(dir).List()
	if slices.ContainsFunc(names, store.IsSnapshot) {
		return c, errors.New("it is the folder with a cluster's data; the node's directory is the one above it")
	}
	c.binlog = binlog.Files(names)
	c.log = slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains([]string{".wal", ".start", ".end"}, filepath.Ext(name))
	})
	return c, err
}

func wallClock() tube.Time { return tube.Time(time.Now().UnixNano()) }

// Prepare makes a directory ready for its log to be opened, importing any
// binlog. Damage to that is a *wal.Gap error, and changes nothing.
func Prepare(ctx context.Context, dir string, segmentSize int64, log zerolog.Logger) error {
	files, err := finishAndList(dir)
	if err != nil {
		return err
	}
	if err := dropOrphanedHistory(ctx, dir, files); err != nil {
		log.Warn().Err(err).Msg("the history may show jobs of an earlier log")
	}
	if len(files.binlog) == 0 {
		return nil
	}
	defer debug.FreeOSMemory() // or else the replay would hold the jobs a second time

	log.Info().Int("files", len(files.binlog)).Msg("reading beanstalkd's binlog")
	old, err := binlog.Read(ctx, os.DirFS(dir), files.binlog)
	switch {
	case err != nil:
		return err
	case len(old.Damage) > 0:
		return &old.Damage[0]
	case len(files.log) > 0 && old.Len() > 0:
		return ErrTwoLogs
	case len(files.log) > 0:
		log.Warn().Msg("beanstalkd has run here since the switch; its binlog files hold no jobs, and can be deleted")
		return nil
	}

	kept, err := replace(dir, "beanstalkd", files, segmentSize, func(w *journal.Writer) error {
		for job, body := range old.Jobs(wallClock()) {
			if err := ctx.Err(); err != nil {
				return err
			}
			job.Timeout = payload.Timeout(body)
			w.Store(job, body)
		}
		w.UseID(old.LastID)
		return nil
	})
	if err != nil {
		return fmt.Errorf("cannot import beanstalkd's binlog: %w", err)
	}
	for _, gap := range old.Torn {
		log.Warn().Str("file", gap.File).Int64("offset", gap.Offset).Msg("skipped a record that beanstalkd left unfinished")
	}
	if ids := old.Lost(); len(ids) > 0 {
		log.Warn().Str("ids", ranges(ids)).Msg("the binlog has no whole body for these jobs")
	}
	log.Info().Int("jobs", old.Len()).Str("originals", kept).Msg("imported beanstalkd's binlog")
	return nil
}
