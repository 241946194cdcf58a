package datadir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
)

// Rewrite makes the log that fill writes the directory's, for an upgrade in place. It
// returns the folder to which it has moved the files that were there, if there were any.
func Rewrite(dir string, segmentSize int64, fill func(*journal.Writer) error) (kept string, err error) {
	switch member, err := IsMember(dir); {
	case err != nil:
		return "", err
	case member:
		return "", fmt.Errorf("%s belongs to a node of a cluster", dir)
	}
	files, err := finishAndList(dir)
	if err != nil {
		return "", err
	}
	if len(files.all()) > 0 {
		return replace(dir, "before-upgrade", files, segmentSize, fill)
	}
	// With nothing to move out, the swap needs no plan.
	draft := disk.Dir(filepath.Join(dir, draftFolder))
	if err := writeDraft(draft, segmentSize, fill); err != nil {
		return "", errors.Join(err, os.RemoveAll(string(draft)))
	}
	if err := os.Rename(string(draft), filepath.Join(dir, readyFolder)); err != nil {
		return "", err
	}
	return "", finishSwap(dir)
}

func writeDraft(draft disk.Dir, segmentSize int64, fill func(*journal.Writer) error) error {
	if err := draft.Make(); err != nil {
		return err
	}
	w, err := journal.NewWriter(draft, segmentSize)
	if err != nil {
		return err
	}
	return errors.Join(fill(w), w.Close(), draft.Sync())
}
