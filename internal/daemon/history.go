package daemon

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"beanpole/internal/storage/datadir"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/history"
	"beanpole/tube"
	"beanpole/wal"
)

// maxHistoryMargin is the most free space that the history leaves for the log to grow into.
const maxHistoryMargin = 64 << 20

// historyBeside returns where to keep the history of the jobs whose log is in a locked directory.
// Whatever is wrong there, the server starts.
func (p *process) historyBeside(ctx context.Context, logDir string) history.Options {
	dir := datadir.HistoryDir(logDir)
	if p.options.HistorySize == 0 {
		p.dropHistory(ctx, logDir) // nothing else would remove it when its time is up
		return history.Options{Dir: dir}
	}
	if err := dir.Make(); err != nil {
		p.log.Warn().Err(err).Msg("cannot make the history's folder")
	}
	margin := int64(maxHistoryMargin)
	if capacity, err := disk.Dir(logDir).Capacity(); err == nil {
		margin = min(margin, capacity/4)
	}
	writtenAt := func(name string) tube.Time {
		at := time.Now()
		if info, err := os.Stat(filepath.Join(string(dir), name)); err == nil && info.ModTime().Before(at) {
			at = info.ModTime()
		}
		return tube.Time(at.UnixNano())
	}
	return history.Options{Dir: dir, Limit: p.options.HistorySize, Free: dir.Free, Margin: margin, WrittenAt: writtenAt}
}

func (p *process) dropHistory(ctx context.Context, logDir string) {
	if err := datadir.DropHistory(ctx, logDir); err != nil {
		p.log.Warn().Err(err).Msg("a history that is no longer wanted stays on disk")
	}
}

// beforeHistory has the history give way to a log's files on a full disk.
func (p *process) beforeHistory(log wal.Dir) wal.Dir {
	return disk.Preferred{Dir: log, GiveWay: func(bytes int64) bool {
		s := p.serving.Load()
		return s != nil && s.GiveWay(bytes)
	}}
}
