package datadir

import (
	"errors"
	"fmt"
	"os"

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
	draft := draftOf(dir)
	if err := writeDraft(draft, segmentSize, fill); err != nil {
		return "", errors.Join(err, os.RemoveAll(string(draft)))
	}
	if err := markReady(dir); err != nil {
		return "", err
	}
	return "", finishSwap(dir)
}
