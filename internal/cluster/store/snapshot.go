package store

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"

	"beanpole/wal"
)

const (
	snapshotSuffix = ".snap"
	// syncEvery keeps a long snapshot from piling up writes that the log's next
	// sync would have to wait for.
	syncEvery = 8 << 20
)

// A Snapshot is a durable file. It counts only once the log names it, and is
// removed when its last holder lets go.
type Snapshot struct {
	Meta
	Size int64

	dir     wal.Dir
	number  uint64
	holders atomic.Int32
	damaged atomic.Bool
}

func (s *Snapshot) name() string { return fmt.Sprintf("%010d%s", s.number, snapshotSuffix) }

// IsSnapshot reports whether a file's name is that of a snapshot.
func IsSnapshot(name string) bool {
	number, ok := strings.CutSuffix(name, snapshotSuffix)
	return ok && len(number) >= 10 && strings.Trim(number, "0123456789") == ""
}

// Hold adds a holder. The caller must be one.
func (s *Snapshot) Hold() *Snapshot {
	s.holders.Add(1)
	return s
}

// Release lets go of the snapshot.
func (s *Snapshot) Release() {
	if s.holders.Add(-1) == 0 {
		_ = s.dir.Remove(s.name()) // if this fails, the next Open removes it
	}
}

// Send writes the snapshot for Decode to read. It passes on only what it has
// checked, since a receiver would take a damaged header for a newer format.
func (s *Snapshot) Send(to io.Writer) error {
	w := &watchedWriter{to: to}
	err := s.ReadState(func(state io.Reader) error {
		return encode(w, s.Meta, func(out io.Writer) error {
			_, err := io.Copy(out, state)
			return err
		})
	})
	// A new file would not cure a want of descriptors, and the failure to write it would stop the node.
	if err != nil && !w.failed && !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE) {
		s.damaged.Store(true)
	}
	return err
}

// Damaged reports whether Send has found the file missing, unreadable or changed.
func (s *Snapshot) Damaged() bool { return s.damaged.Load() }

// A watchedWriter tells its own failure from that of the data's source.
type watchedWriter struct {
	to     io.Writer
	failed bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	w.failed = w.failed || err != nil
	return n, err
}

// ReadState passes on the state as it was written.
func (s *Snapshot) ReadState(use func(io.Reader) error) error {
	return s.read(func(r io.Reader) error {
		meta, state, err := Decode(r)
		switch {
		case err != nil:
			return err
		case meta.Cluster != s.Cluster || meta.Index != s.Index:
			return errors.New("it is not the snapshot that the log names")
		}
		return use(state)
	})
}

func (s *Snapshot) read(use func(io.Reader) error) error {
	f, err := s.dir.Open(s.name())
	if err == nil {
		err = errors.Join(use(io.NewSectionReader(f, 0, s.Size)), f.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.name(), err)
	}
	return nil
}

// Write makes a snapshot, held by the caller. It may run on any goroutine, and
// always calls state, once. On a full disk, its error is ErrFull.
func (s *Store) Write(meta Meta, state func(io.Writer) error) (*Snapshot, error) {
	snapshot := (&Snapshot{Meta: meta, dir: s.dir, number: s.lastNumber.Add(1)}).Hold()
	w := new(fileWriter)
	w.file, w.err = s.dir.Create(snapshot.name())
	err := encode(w, meta, state)
	if w.file != nil {
		if err == nil && w.err == nil {
			w.err = errors.Join(w.file.Sync(), s.dir.Sync())
		}
		w.err = errors.Join(w.err, w.file.Close())
	}
	if w.err != nil {
		err = DiskError(w.err)
	}
	if err != nil {
		snapshot.Release()
		return nil, err
	}
	snapshot.Size = w.size
	return snapshot, nil
}

// A fileWriter keeps its first error, to tell it from those of the data's source.
type fileWriter struct {
	file         wal.File
	size, synced int64
	err          error
}

func (w *fileWriter) Write(p []byte) (n int, _ error) {
	if w.err == nil {
		n, w.err = w.file.WriteAt(p, w.size)
		w.size += int64(n)
	}
	if w.err == nil && w.size-w.synced >= syncEvery {
		w.synced, w.err = w.size, w.file.Sync()
	}
	return n, w.err
}
