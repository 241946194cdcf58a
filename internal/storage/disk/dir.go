// Package disk implements wal.Dir on the real file system.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"beanpole/wal"
)

// Jobs may hold secrets, so only their owner may read the files.
const (
	fileMode = 0o600
	dirMode  = 0o700
)

// A Dir is a directory's path, as a wal.Dir.
type Dir string

// Make creates the directory, with any missing parents, durably.
func (d Dir) Make() error {
	if _, err := os.Stat(string(d)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := Dir(filepath.Dir(filepath.Clean(string(d))))
	if err := parent.Make(); err != nil {
		return err
	}
	if err := os.MkdirAll(string(d), dirMode); err != nil {
		return err
	}
	return parent.Sync()
}

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Open opens a file that exists.
func (d Dir) Open(name string) (wal.File, error) { return d.open(name, 0, 0) }

// Create opens a file, making it if need be.
func (d Dir) Create(name string) (wal.File, error) { return d.open(name, os.O_CREATE, 0) }

func (d Dir) open(name string, flags int, fillUpTo int64) (wal.File, error) {
	f, err := os.OpenFile(d.path(name), os.O_RDWR|flags, fileMode)
	if err != nil {
		return nil, markFull(err)
	}
	return file{f, fillUpTo}, nil
}

// List returns the names in the directory.
func (d Dir) List() ([]string, error) {
	entries, err := os.ReadDir(string(d))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Remove deletes a file.
func (d Dir) Remove(name string) error { return os.Remove(d.path(name)) }

type file struct {
	*os.File
	fillUpTo int64 // a longer allocation is left to the system, where it can do that
}

func (f file) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f file) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(p, offset)
	return n, markFull(err)
}

// fill allocates by writing zeroes, which works on any system.
func (f file) fill(size, newSize int64) error {
	// The zeroes are written in small pieces. One large write would create a large
	// page in the kernel's cache, and each later sync would have to go through all
	// of it.
	const piece = 16 << 10
	zeroes := make([]byte, min(newSize-size, piece))
	for size < newSize {
		n, err := f.WriteAt(zeroes[:min(newSize-size, int64(len(zeroes)))], size)
		if err != nil {
			return err
		}
		size += int64(n)
	}
	return nil
}

// A fullError reads as the system's own error, and is also wal.ErrNoSpace.
type fullError struct{ error }

func (e fullError) Unwrap() []error { return []error{e.error, wal.ErrNoSpace} }

func markFull(err error) error {
	if isFull(err) {
		return fullError{err}
	}
	return err
}
