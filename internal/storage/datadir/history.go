package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/history"
)

// HistoryDir returns the folder with the history of the jobs whose log is in a directory. A node's
// is thus inside its ClusterDir, and goes with that.
func HistoryDir(logDir string) disk.Dir { return disk.Dir(filepath.Join(logDir, "history")) }

// DropHistory removes the history beside a log. It leaves any other file in that folder alone.
func DropHistory(ctx context.Context, logDir string) error {
	dir := HistoryDir(logDir)
	if info, err := os.Stat(string(dir)); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // No server could read a history there.
	}
	store := history.Open(history.Options{Dir: dir, Retention: func(string) history.Retention { return history.Retention{} }})
	if err := errors.Join(store.Clear(ctx), store.Close()); err != nil {
		return fmt.Errorf("cannot remove the old history in %s: %w", dir, err)
	}
	_ = os.Remove(string(dir))
	return nil
}

// dropOrphanedHistory comes before a directory gets its first log, whose ids say nothing of any
// history that an earlier log has left.
func dropOrphanedHistory(ctx context.Context, dir string, files contents) error {
	if len(files.log) > 0 {
		return nil
	}
	return DropHistory(ctx, dir)
}
