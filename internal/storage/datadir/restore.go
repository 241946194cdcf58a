package datadir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"beanpole/internal/storage/backup"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/wal"
)

const (
	// idsPerSecond is more than a server gives out for long. It is also more than a repair takes
	// for lost jobs.
	idsPerSecond = 1 << 20
	// maxNextID leaves the log's range of ids all but unused.
	maxNextID = 1 << 62
)

// Restored says what a restore has written.
type Restored struct {
	backup.Summary
	NextID uint64
}

// Restore writes a backup as a single server's log, in a directory that is empty or missing. It
// takes the lock itself. After an error the directory is as it was.
//
// With a nextID of zero, it skips all ids that may have been given out since the backup. A client
// that remembers one of those must not meet another job under it.
func Restore(file io.Reader, dir string, nextID uint64) (r Restored, err error) {
	if nextID > maxNextID {
		return r, fmt.Errorf("the next id can be at most %d", uint64(maxNextID))
	}
	if err := checkEmpty(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return r, err
	}
	lockFile := filepath.Join(dir, "lock")
	made := missingPaths(lockFile)
	defer func() {
		for i := 0; err != nil && !errors.Is(err, disk.ErrLocked) && i < len(made); i++ {
			_ = os.Remove(made[i]) // it may not have come to making it
		}
	}()
	if err := disk.Dir(dir).Make(); err != nil {
		return r, err
	}
	lock, err := disk.Dir(dir).Lock()
	if err != nil {
		return r, err
	}
	defer func() { _ = lock.Close() }()

	draft := draftOf(dir)
	if err := errors.Join(checkEmpty(dir), os.RemoveAll(string(draft))); err != nil {
		return r, err
	}
	err = writeDraft(draft, maxSegmentSize, func(w *journal.Writer) (err error) {
		r, err = copyBackup(w, file, nextID)
		return err
	})
	if err == nil {
		err = commitDraft(dir, dir, lockFile)
	}
	return r, errors.Join(err, os.RemoveAll(string(draft)))
}

func copyBackup(w *journal.Writer, file io.Reader, nextID uint64) (r Restored, err error) {
	switch r.Summary, err = backup.Read(file, w.Copy); {
	case errors.Is(err, wal.ErrNewer):
		return r, backup.ErrNewer
	case err != nil:
		return r, err
	case nextID == 0:
		nextID = r.LastID + 1 + idsPerSecond*uint64(1+max(0, time.Since(r.Time)/time.Second))
	case nextID <= r.LastID:
		return r, fmt.Errorf("the next id must be above %d, which was given out before the backup", r.LastID)
	}
	r.NextID = nextID
	w.UseID(nextID - 1)
	return r, nil
}

// checkEmpty passes over what an interrupted export or restore has left.
func checkEmpty(dir string) error {
	names, err := disk.Dir(dir).List()
	if slices.ContainsFunc(names, func(name string) bool { return name != "lock" && name != draftFolder && name != "lost+found" }) {
		return fmt.Errorf("%s is not empty", dir)
	}
	return err
}

// missingPaths returns a path and its parents, as far as they do not exist.
func missingPaths(path string) (missing []string) {
	for ; !slices.Contains(missing, path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, path)
	}
	return missing
}
