package datadir

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"beanpole/internal/storage/binlog"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/wal"
)

// idMargin is the least that the next id is raised by when records are lost.
// Each lost byte adds one, so that no gap can have held that many puts.
const idMargin = 1_000_000

// The bounds on the size of a repaired log's files.
const (
	minSegmentSize = 4096
	maxSegmentSize = 10 << 20
)

// Repair replaces a damaged log or binlog with a log of all that is intact, and
// merges a binlog into a log that it lies beside. A sound directory is left alone.
func Repair(ctx context.Context, dir string) (*Report, error) {
	files, err := finishAndList(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(string(ClusterDir(dir))); err == nil && len(files.all()) == 0 {
		return nil, errors.New("it belongs to a node of a cluster; start that on an empty directory, and add it again")
	}
	if len(files.all()) == 0 {
		return nil, errors.New("it holds neither a log nor a binlog")
	}
	// A restored backup may have come without a lock file, which root has just made.
	if err := copyOwner(filepath.Join(dir, files.all()[0]), filepath.Join(dir, "lock")); err != nil {
		return nil, err
	}
	now := wallClock()
	ours, err := journal.Examine(disk.Dir(dir), now)
	if err != nil {
		return nil, err
	}
	theirs, err := binlog.Read(ctx, os.DirFS(dir), files.binlog)
	if err != nil {
		return nil, err
	}

	r := &Report{
		Gaps: slices.Concat(ours.Gaps, theirs.Damage), Malformed: ours.Malformed(),
		Jobs: ours.Jobs + theirs.Len(),
	}
	if len(files.log) > 0 {
		r.Merged = theirs.Len()
	}
	if !r.lossy() && r.Merged == 0 {
		return r, nil
	}
	r.Gaps = append(r.Gaps, theirs.Torn...)
	r.Lost, r.LostFromBinlog = ours.Lost, theirs.Lost()

	// beanstalkd knew nothing of the log's ids, so its own go above them.
	if len(files.log) > 0 {
		r.Shift = ours.LastID + margin(ours.Gaps, ours.Malformed())
	}
	lastID := r.Shift + theirs.LastID + margin(theirs.Damage, 0)
	r.NextID = lastID + 1

	segmentSize, err := largestFile(dir, files)
	if err != nil {
		return nil, err
	}
	if err := dropOrphanedHistory(ctx, dir, files); err != nil {
		return nil, err
	}
	r.Kept, err = replace(dir, "before-repair", files, segmentSize, func(w *journal.Writer) error {
		if err := ours.CopyTo(w); err != nil {
			return err
		}
		for job, body := range theirs.Jobs(now) {
			job.ID += r.Shift
			job.Order += ours.LastOrder
			w.Store(job, body)
		}
		w.UseID(lastID)
		return nil
	})
	return r, err
}

// margin returns how many ids to skip, since lost records may have used them.
func margin(gaps []wal.Gap, malformed int) uint64 {
	if len(gaps)+malformed == 0 {
		return 0
	}
	ids := uint64(idMargin)
	for _, gap := range gaps {
		ids += uint64(gap.Length)
	}
	return ids
}

// largestFile estimates the server's -s, which a repair is not told, from the
// size of the existing files.
func largestFile(dir string, files contents) (int64, error) {
	size := int64(minSegmentSize)
	for _, name := range files.all() {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return 0, err
		}
		size = max(size, info.Size())
	}
	return min(size, maxSegmentSize), nil
}
