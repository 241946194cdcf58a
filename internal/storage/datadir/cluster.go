package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"beanpole/internal/cluster"
	"beanpole/internal/server"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
)

// ClusterDir returns the folder in which a node keeps its data.
func ClusterDir(dir string) disk.Dir { return disk.Dir(filepath.Join(dir, "cluster")) }

// IsMember reports whether a directory holds a cluster's data. That of a node
// which never got to join does not.
func IsMember(dir string) (bool, error) {
	if _, err := os.Stat(string(ClusterDir(dir))); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	member, err := cluster.IsMember(ClusterDir(dir))
	if err != nil {
		return false, fmt.Errorf("%s: %w", ClusterDir(dir), err)
	}
	return member, nil
}

// HasHistory reports whether a single server has ever taken a job in a prepared directory.
func HasHistory(dir string) (bool, error) {
	found, err := journal.Examine(disk.Dir(dir), wallClock())
	if err != nil {
		return false, err
	}
	return found.HadJobs || len(found.Gaps)+found.Malformed() > 0, nil
}

// Retire moves a single server's log out of a member's directory. It returns the
// folder, if there was a log, and how many of beanstalkd's files it has left alone.
func Retire(dir string, clusterID uint64) (kept string, binlogs int, err error) {
	files, err := finishAndList(dir)
	if err != nil || len(files.log) == 0 {
		return "", len(files.binlog), err
	}
	// The name is the same at each try, so a kill cannot split the log over two folders.
	kept = filepath.Join(dir, fmt.Sprint("before-cluster.", clusterID))
	if err := disk.Dir(kept).Make(); err != nil {
		return "", 0, err
	}
	taken, err := disk.Dir(kept).List()
	if err != nil {
		return "", 0, err
	}
	if slices.ContainsFunc(files.log, func(name string) bool { return slices.Contains(taken, name) }) {
		return "", 0, fmt.Errorf("%s holds a single server's log, which is not the one that seeded the cluster; move it away", dir)
	}
	for _, name := range files.log {
		if err := move(name, dir, kept); err != nil {
			return "", 0, err
		}
	}
	err = errors.Join(ignoreAbsent(disk.Dir(dir).Remove("reserve")), disk.Dir(kept).Sync(), disk.Dir(dir).Sync())
	return kept, len(files.binlog), err
}

// Exported says what an export found.
type Exported struct {
	Term  uint64 `json:"term"` // of the last entry
	Index uint64 `json:"index"`
	Jobs  int    `json:"jobs"`
	Lost  int    `json:"lost_bodies,omitempty"` // of those jobs
}

// Export writes a member's jobs as a single server's log, in a directory that is
// empty or missing. Unlike the rest of this package, it takes the locks itself.
func Export(dir, to string) (e Exported, err error) {
	if _, err := os.Stat(string(ClusterDir(dir))); errors.Is(err, fs.ErrNotExist) {
		return e, cluster.ErrNoData
	}
	if err := disk.Dir(to).Make(); err != nil {
		return e, err
	}
	if err := checkEmpty(to); err != nil {
		return e, err
	}
	for _, d := range []string{dir, to} {
		lock, err := disk.Dir(d).Lock()
		if err != nil {
			return e, err
		}
		defer func() { _ = lock.Close() }()
	}
	return export(dir, to)
}

// export commits to the new log as an import does, with one rename.
func export(dir, to string) (e Exported, err error) {
	draft := draftOf(to)
	if err := errors.Join(os.RemoveAll(string(draft)), draft.Make()); err != nil {
		return e, err
	}
	e.Lost, err = server.Export(func(m cluster.Machine) (err error) {
		e.Term, e.Index, err = cluster.Replay(ClusterDir(dir), m)
		return err
	}, journal.Config{Dir: draft, SegmentSize: maxSegmentSize})
	if err != nil {
		return e, errors.Join(err, os.RemoveAll(string(draft)))
	}
	found, err := journal.Examine(draft, wallClock())
	if err != nil {
		return e, err
	}
	e.Jobs = found.Jobs
	return e, commitDraft(to, string(ClusterDir(dir)), to, filepath.Join(to, "lock"), filepath.Join(dir, "lock"))
}
