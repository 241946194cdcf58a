package cluster

import (
	"errors"
	"slices"

	"beanpole/internal/cluster/store"
	"beanpole/wal"
)

// ErrNoData is the refusal of a directory whose node never became a member.
var ErrNoData = errors.New("it holds no cluster's data")

// IsMember reports whether a directory that no node is using holds a cluster's data.
func IsMember(dir wal.Dir) (bool, error) {
	err := inspect(dir, func(*store.Store, *store.Snapshot) error { return nil })
	if errors.Is(err, ErrNoData) {
		return false, nil
	}
	return err == nil, err
}

// Replay gives a machine all that is in a directory that no node is using, and
// returns the term and the index of the last entry. That includes entries not
// known to be committed: the leader may have acknowledged them.
func Replay(dir wal.Dir, machine Machine) (term, index uint64, err error) {
	err = inspect(dir, func(s *store.Store, snapshot *store.Snapshot) error {
		term, index = snapshot.Term, snapshot.Index
		entries, err := s.Entries()
		if err != nil {
			return err
		}
		if keeper, ok := machine.(BodyKeeper); ok {
			keeper.KeepBodies(Bodies{Files: s.Bodies, Go: func(run func()) { run() }})
		}
		if err := snapshot.ReadState(machine.Restore); err != nil {
			return err
		}
		for part := range slices.Chunk(entries, 1024) {
			term, index = part[len(part)-1].GetTerm(), part[len(part)-1].GetIndex()
			if err := machine.Apply(proposed(nil, part)); err != nil {
				return err
			}
		}
		return nil
	})
	return term, index, err
}

func inspect(dir wal.Dir, use func(*store.Store, *store.Snapshot) error) error {
	s, err := store.Open(dir, segmentSize(defaultSnapshotFloor, 0))
	if err != nil {
		return err
	}
	snapshot := s.Snapshot()
	if snapshot == nil {
		return errors.Join(ErrNoData, s.Close())
	}
	defer snapshot.Release()
	return errors.Join(use(s, snapshot), s.Close())
}
