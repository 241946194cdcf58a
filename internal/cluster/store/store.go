// Package store keeps one node's identity, raft log and snapshot in a directory.
// docs/contributing/log-format.md has the format.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/wal"
)

// ErrDisk marks a failure to write, after which the node must stop.
var ErrDisk = errors.New("cannot write the cluster's data")

// A Store is changed by one goroutine at a time. Any goroutine may use Memory, Bodies,
// Identity, Snapshot, SnapshotDamaged, Backlog, InMemory, LogSize and Write.
type Store struct {
	// Memory has the entries since the snapshot, and some before, for raft to read.
	Memory *raft.MemoryStorage
	// Bodies has those that the snapshot refers to.
	Bodies *bodyfiles.Set

	dir  wal.Dir
	log  *wal.Log
	id   uint64
	name string
	buf  []byte

	state, written State
	lastIndexes    map[uint64]uint64 // the highest index in each segment
	backlog        atomic.Int64
	kept           atomic.Int64 // the weight of the entries in Memory that the snapshot covers
	logSize        atomic.Int64

	lastNumber atomic.Uint64
	mu         sync.Mutex
	snapshot   *Snapshot
}

// Weight estimates the memory that entries take, which is more than their size on disk.
func Weight(entries []*pb.Entry) (bytes int64) {
	const overhead = 160
	for _, e := range entries {
		bytes += overhead + int64(len(e.Data))
	}
	return bytes
}

// Identity returns what Identify was given; zero until then.
func (s *Store) Identity() (id uint64, name string) { return s.id, s.name }

// Identify gives a new store its identity, durably, before any other use.
func (s *Store) Identify(id uint64, name string) error {
	s.id, s.name = id, name
	return s.writeBase(new(Snapshot), false)
}

// Snapshot returns the current snapshot, held, or nil if there is none yet.
func (s *Store) Snapshot() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.snapshot == nil {
		return nil
	}
	return s.snapshot.Hold()
}

// SnapshotDamaged reports whether the current snapshot needs to be replaced.
func (s *Store) SnapshotDamaged() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snapshot != nil && s.snapshot.Damaged()
}

// Backlog returns the weight of the entries since the snapshot.
func (s *Store) Backlog() int64 { return s.backlog.Load() }

// InMemory returns the weight of all the entries in Memory.
func (s *Store) InMemory() int64 { return s.backlog.Load() + s.kept.Load() }

// SetState changes the state. A change to Commit alone can be learned again, so
// it waits to be written with something else.
func (s *Store) SetState(state State) { s.state = state }

// Append adds entries, in place of any from the first one's index on, and
// writes the state even if there are none. They are durable after Sync.
func (s *Store) Append(entries []*pb.Entry) error {
	s.buf = appendHead(s.buf[:0], kindEntries, s.state)
	for _, e := range entries {
		s.buf = appendEntry(s.buf, e)
	}
	segment, _ := s.log.Append(s.buf, nil)
	s.written = s.state
	if cap(s.buf) > 1<<20 {
		s.buf = nil
	}
	if len(entries) > 0 {
		s.lastIndexes[segment] = max(s.lastIndexes[segment], entries[len(entries)-1].GetIndex())
	}
	s.backlog.Add(Weight(entries))
	return s.Memory.Append(entries)
}

// Sync makes the entries, the term and the vote durable, if they are not.
func (s *Store) Sync() error {
	if s.state.Term != s.written.Term || s.state.Vote != s.written.Vote {
		if err := s.Append(nil); err != nil {
			return err
		}
	}
	if !s.log.Unsynced() {
		return nil
	}
	return s.sync()
}

func (s *Store) sync() error {
	work := s.log.BeginSync()
	if err := s.log.EndSync(work, work.Run()); err != nil {
		return fmt.Errorf("%w: %w", ErrDisk, err)
	}
	s.noteLogSize()
	return nil
}

// Install puts a snapshot in the place of the whole log, durably. It takes over
// the caller's hold.
func (s *Store) Install(snapshot *Snapshot) error {
	clear(s.lastIndexes)
	s.state.Term = max(s.state.Term, snapshot.Term)
	// The commit index may already cover entries that are yet to be appended, so the
	// record gets the index of the snapshot instead.
	commit := max(s.state.Commit, snapshot.Index)
	s.state.Commit = snapshot.Index
	if err := s.writeBase(snapshot, true); err != nil {
		return err
	}
	s.state.Commit = commit
	s.backlog.Store(0)
	s.kept.Store(0)
	return errors.Join(s.Memory.ApplySnapshot(snapshot.Raft()), s.publishState())
}

// Compact puts a snapshot in the place of the entries that it covers, durably,
// and takes over the caller's hold. The last of them, up to a weight, stay in
// memory for nodes that are only a little behind.
func (s *Store) Compact(snapshot *Snapshot, keep int64) error {
	if snapshot.Index == s.snapshot.Index && s.snapshot.Damaged() {
		return s.writeBase(snapshot, false)
	}
	if snapshot.Index <= s.snapshot.Index {
		snapshot.Release() // overtaken by one that was installed
		return nil
	}
	if err := s.writeBase(snapshot, false); err != nil {
		return err
	}
	if _, err := s.Memory.CreateSnapshot(snapshot.Index, snapshot.Raft().Metadata.ConfState, nil); err != nil {
		return err
	}
	entries, err := s.Entries()
	if err != nil {
		return err
	}
	covered := int(snapshot.Index + 1 - entries[0].GetIndex())
	s.backlog.Store(Weight(entries[covered:]))
	s.kept.Store(0)
	for i := covered - 1; i >= 0; i-- {
		weight := Weight(entries[i : i+1])
		if s.kept.Load()+weight > keep {
			return s.Memory.Compact(entries[i].GetIndex())
		}
		s.kept.Add(weight)
	}
	return nil
}

// Entries returns the entries that are in memory.
func (s *Store) Entries() ([]*pb.Entry, error) {
	first, _ := s.Memory.FirstIndex()
	last, _ := s.Memory.LastIndex()
	if last < first {
		return nil, nil
	}
	return s.Memory.Entries(first, last+1, math.MaxUint64)
}

// writeBase makes a snapshot the current one, and releases the segments and the
// older snapshot that it replaces.
func (s *Store) writeBase(snapshot *Snapshot, reset bool) error {
	meta := toMetaV2(snapshot.Meta)
	text, err := json.Marshal(baseV2{meta.format(), s.id, s.name, snapshot.number, snapshot.Size, meta, reset})
	if err != nil {
		return err
	}
	s.state.Commit = max(s.state.Commit, snapshot.Index)
	segment, _ := s.log.Append(appendHead(nil, kindBase, s.state), text)
	s.written = s.state

	oldest, _ := s.log.Segments()
	for ; oldest < segment && s.lastIndexes[oldest] <= snapshot.Index; oldest++ {
		delete(s.lastIndexes, oldest)
	}
	s.log.Release(oldest)
	if err := s.sync(); err != nil || snapshot.number == 0 {
		return err
	}

	s.mu.Lock()
	old := s.snapshot
	s.snapshot = snapshot
	s.mu.Unlock()
	if old != nil {
		old.Release()
	}
	return nil
}

// Close writes any state that is not yet on disk, and closes the log.
func (s *Store) Close() (err error) {
	if s.state != s.written {
		err = s.Append(nil)
	}
	return errors.Join(err, s.log.Close())
}
