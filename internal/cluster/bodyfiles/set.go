// Package bodyfiles keeps the bodies of a node's jobs in files that are written once. Each file
// has its own index, and nothing else refers to it. docs/contributing/log-format.md has the format.
package bodyfiles

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"beanpole/wal"
)

// A Set is the body files of one directory. Any goroutine may use it.
type Set struct {
	dir        wal.Dir
	fileSize   int64
	lastNumber atomic.Uint32
	size       atomic.Int64

	mu       sync.Mutex
	files    []File // by number
	expected uint64 // see Expect
}

// A File is one of a set.
type File struct {
	Number uint32
	Size   int64
}

// Open finds the files of a directory. New ones will be of about the given size.
func Open(dir wal.Dir, fileSize int64) (*Set, error) {
	names, err := dir.List()
	if err != nil {
		return nil, err
	}
	s := &Set{dir: dir, fileSize: fileSize}
	for _, name := range names {
		number, ok := parseName(name)
		if !ok {
			continue
		}
		// A killed process may have left it unsynced, and this one will rely on it.
		if err := s.read(number, func(f wal.File) error {
			size, err := f.Size()
			s.add(File{number, size})
			return errors.Join(err, f.Sync())
		}); err != nil {
			return nil, err
		}
		s.lastNumber.Store(max(s.lastNumber.Load(), number))
	}
	if len(s.files) > 0 {
		err = dir.Sync()
	}
	return s, err
}

func (s *Set) find(number uint32) (int, bool) {
	return slices.BinarySearchFunc(s.files, number, func(f File, number uint32) int { return cmp.Compare(f.Number, number) })
}

func (s *Set) add(f File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, _ := s.find(f.Number)
	s.files = slices.Insert(s.files, i, f)
	s.size.Add(f.Size)
}

// Files returns the files, oldest first.
func (s *Set) Files() []File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.files)
}

// Has reports whether a file is still in the set.
func (s *Set) Has(file uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, found := s.find(file)
	return found
}

// Size returns the bytes of all the files.
func (s *Set) Size() int64 { return s.size.Load() }

// FileSize returns the size at which a file is full.
func (s *Set) FileSize() int64 { return s.fileSize }

// Reached reports whether a state at an index of the log may remove files. An earlier one
// cannot know which of them an expected snapshot needs.
func (s *Set) Reached(index uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return index >= s.expected
}

// Remove removes a file that the state at an index does not need, if that has been Reached.
func (s *Set) Remove(file uint32, index uint64) error {
	s.mu.Lock()
	i, found := s.find(file)
	if found = found && index >= s.expected; found {
		s.size.Add(-s.files[i].Size)
		s.files = slices.Delete(s.files, i, i+1)
	}
	s.mu.Unlock()
	if !found {
		return nil
	}
	if err := s.dir.Remove(Name(file)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Clear removes all files. It is for a directory that belongs to no cluster, in which ids mean nothing yet.
func (s *Set) Clear() error {
	files := s.Files()
	for _, f := range files {
		if err := s.Remove(f.Number, ^uint64(0)); err != nil {
			return err
		}
	}
	if len(files) == 0 {
		return nil
	}
	return s.dir.Sync()
}
