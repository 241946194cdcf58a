package store

import (
	"errors"
	"fmt"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/wal"
)

// maxBodyFile bounds what is copied, and synced, at once.
const maxBodyFile = 8 << 20

// Open reads a directory, which may be empty.
func Open(dir wal.Dir, segmentSize int64) (*Store, error) {
	r := replay{lastIndexes: map[uint64]uint64{}}
	log, _, err := wal.Open(dir, segmentSize, r.record)
	if err != nil {
		return nil, err
	}
	s := &Store{
		Memory: raft.NewMemoryStorage(), dir: dir, log: log,
		id: r.base.ID, name: r.base.Name, state: r.state, written: r.state, lastIndexes: r.lastIndexes,
	}
	if err := s.load(&r, segmentSize); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return s, nil
}

func (s *Store) load(r *replay, segmentSize int64) error {
	if err := r.check(); err != nil {
		return err
	}
	// A killed process may have left records unsynced, and this one will rely on them.
	if err := s.Sync(); err != nil {
		return err
	}
	s.noteLogSize()
	if b := r.base; b.Snapshot != 0 {
		s.snapshot = (&Snapshot{Meta: b.Meta.meta(), Size: b.Size, dir: s.dir, number: b.Snapshot}).Hold()
		s.lastNumber.Store(b.Snapshot)
		s.backlog.Store(Weight(r.entries))
		if err := errors.Join(s.Memory.ApplySnapshot(s.snapshot.Raft()), s.Memory.Append(r.entries), s.publishState()); err != nil {
			return err
		}
	}
	err := s.removeStaleSnapshots()
	if err == nil {
		s.Bodies, err = bodyfiles.Open(s.dir, min(segmentSize, maxBodyFile))
	}
	if err == nil && s.snapshot == nil {
		return s.Bodies.Clear()
	}
	return err
}

func (s *Store) publishState() error {
	return s.Memory.SetHardState(&pb.HardState{Term: new(s.state.Term), Vote: new(s.state.Vote), Commit: new(s.state.Commit)})
}

// removeStaleSnapshots removes the snapshots that the log does not name.
func (s *Store) removeStaleSnapshots() error {
	names, err := s.dir.List()
	if err != nil {
		return err
	}
	found := s.snapshot == nil
	var stale []string
	for _, name := range names {
		if s.snapshot != nil && name == s.snapshot.name() {
			found = true
		} else if IsSnapshot(name) {
			stale = append(stale, name)
		}
	}
	switch {
	case !found:
		return fmt.Errorf("the snapshot %s is missing", s.snapshot.name())
	case s.id == 0 && len(stale) > 0:
		return errors.New("there is a snapshot, but the log is missing")
	}
	for _, name := range stale {
		if err := s.dir.Remove(name); err != nil {
			return err
		}
	}
	return nil
}
