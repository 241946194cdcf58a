package datadir

import (
	"errors"
	"os"
	"path/filepath"

	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
)

// draftOf returns the folder in which a directory's new log is written.
func draftOf(dir string) disk.Dir { return disk.Dir(filepath.Join(dir, draftFolder)) }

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

// copyOwnerToDraft gives a draft, its files and some others the owner of a model.
func copyOwnerToDraft(draft disk.Dir, model string, others ...string) error {
	names, err := draft.List()
	if err != nil {
		return err
	}
	paths := append([]string{string(draft)}, others...)
	for _, name := range names {
		paths = append(paths, filepath.Join(string(draft), name))
	}
	return copyOwner(model, paths...)
}

// markReady commits to a directory's draft: from then on, finishSwap puts it in place.
func markReady(dir string) error {
	return os.Rename(string(draftOf(dir)), filepath.Join(dir, readyFolder))
}

// commitDraft makes the draft the log of a directory that has none. Its files, and some others,
// get the owner of a model.
func commitDraft(dir, model string, others ...string) error {
	if err := copyOwnerToDraft(draftOf(dir), model, others...); err != nil {
		return err
	}
	if err := markReady(dir); err != nil {
		return err
	}
	return finishSwap(dir)
}
