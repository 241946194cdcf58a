package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"beanpole/internal/storage/disk"
)

// A swap replaces a directory's old files with a new log. What the directory
// contains shows how far the swap has come:
//
//	draftFolder             the new log is being written; the old files count
//	readyFolder with a plan the new log counts; the old files are moving out
//	readyFolder without     the new files are moving in
//
// Each stage is durable before the next begins, so any start can go on from it.
const (
	draftFolder = "new-log.tmp"
	readyFolder = "new-log"
	planFile    = "plan.json"
)

// A step makes one change to the file system at most.
type step func() error

func finishSwap(dir string) error {
	steps, err := remainingSteps(dir)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(dir, draftFolder))
}

func remainingSteps(dir string) ([]step, error) {
	ready := filepath.Join(dir, readyFolder)
	names, err := disk.Dir(ready).List()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	p, err := readPlan(filepath.Join(ready, planFile))
	if err != nil {
		return nil, err
	}

	steps := []step{disk.Dir(dir).Sync}
	if p != nil {
		steps = append(steps, p.moveOut(dir)...)
		steps = append(steps, func() error { return disk.Dir(ready).Remove(planFile) })
	}
	steps = append(steps, disk.Dir(ready).Sync)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == planFile }) {
		steps = append(steps, func() error { return move(name, ready, dir) })
	}
	return append(steps, disk.Dir(dir).Sync, func() error { return os.Remove(ready) }, disk.Dir(dir).Sync), nil
}

// moveOut passes over the files that have gone already.
func (p *plan) moveOut(dir string) []step {
	keep := filepath.Join(dir, p.Keep)
	steps := []step{
		disk.Dir(keep).Make,
		func() error { return copyOwner(filepath.Join(dir, readyFolder), keep) },
		disk.Dir(dir).Sync,
	}
	for _, name := range p.Log {
		steps = append(steps, func() error { return ignoreAbsent(move(name, dir, keep)) })
	}
	// The oldest file moves first, so the files that remain never hold a deleted job
	// without the record of its delete.
	for _, file := range p.Binlog {
		steps = append(steps, func() error {
			if sum, err := checksum(filepath.Join(dir, file.Name)); err != nil || sum != file.Checksum {
				return ignoreAbsent(err)
			}
			return move(file.Name, dir, keep)
		})
	}
	return append(steps, disk.Dir(keep).Sync, disk.Dir(dir).Sync)
}

func move(name, from, to string) error {
	return os.Rename(filepath.Join(from, name), filepath.Join(to, name))
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
