package store

import (
	"encoding/binary"
	"errors"
	"fmt"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/wal"
)

// reserveSize lets a full disk take the record that names a new snapshot, and the
// files that the log needs in order to drop its old segments.
const reserveSize = 32 << 10

// ErrFull marks a want of disk space that has left the store as it was.
var ErrFull = errors.New("the disk is full")

// Length returns the most that entries take on disk.
func Length(entries []*pb.Entry) (bytes int64) {
	const overhead = 2*binary.MaxVarintLen64 + 1 + binary.MaxVarintLen32
	for _, e := range entries {
		bytes += overhead + int64(len(e.Data))
	}
	return bytes
}

// LogSize returns the bytes that the log had at its last sync.
func (s *Store) LogSize() int64 { return s.logSize.Load() }

// MakeRoom ensures that the entries, or only the state, can be appended next.
func (s *Store) MakeRoom(entries []*pb.Entry) error {
	const head = 1 + 3*binary.MaxVarintLen64
	err := s.log.Reserve(reserveSize)
	if err == nil {
		err = s.log.MakeRoom(head+int(Length(entries)), false)
	}
	if err == nil {
		return nil
	}
	if failed := s.log.Flush(); failed != nil { // the log keeps any error that may have lost a write
		return fmt.Errorf("%w: %w", ErrDisk, failed)
	}
	return DiskError(err)
}

// DiskError marks the failure of a write as ErrFull or ErrDisk.
func DiskError(err error) error {
	if errors.Is(err, wal.ErrNoSpace) {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return fmt.Errorf("%w: %w", ErrDisk, err)
}

func (s *Store) noteLogSize() {
	size, _ := s.log.Size()
	s.logSize.Store(size)
}
