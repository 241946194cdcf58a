// Package crashfs is a directory in memory, for testing a log against power
// cuts, failing operations and a full disk.
//
// It keeps no more promises than POSIX makes. A file's bytes and size are safe
// once the file is synced, and its name once the directory is.
package crashfs

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"beanpole/wal"
)

const (
	sectorLen = 512  // is written whole or not at all
	blockLen  = 4096 // is the unit of disk space
)

// An Op is a call of a method of a Dir or of one of its files.
type Op struct {
	Method string
	Name   string // empty for the directory's List and Sync
}

// A Dir is a wal.Dir. Its zero value is empty and unlimited, and it is safe for
// concurrent use.
type Dir struct {
	// Before, if set, is called ahead of each operation. It may block or copy
	// the directory, and an error from it fails the operation. A write calls it
	// again at each block's edge, where a kill or an error can cut it short.
	Before func(Op) error

	mu       sync.Mutex
	files    map[string]*inode
	synced   map[string]*inode
	unsynced []entry // since the last sync
	limit    int64

	openFiles int
}

// An entry gives a name to a file, or removes the name if it has no file.
type entry struct {
	name string
	file *inode
}

func (d *Dir) do(method, name string, work func() error) (err error) {
	if d.Before != nil {
		err = d.Before(Op{method, name})
	}
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		err = work()
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", method, name, err)
	}
	return nil
}

// Open opens a file that exists.
func (d *Dir) Open(name string) (wal.File, error) { return d.open("Open", name) }

// Create opens a file, making it if need be. As on XFS, that takes a free block
// even though the file is empty.
func (d *Dir) Create(name string) (wal.File, error) { return d.open("Create", name) }

func (d *Dir) open(method, name string) (wal.File, error) {
	f := &file{dir: d, name: name}
	err := d.do(method, name, func() error {
		switch f.inode = d.files[name]; {
		case f.inode != nil:
		case method == "Open":
			return fs.ErrNotExist
		case d.free() < blockLen:
			return wal.ErrNoSpace
		default:
			f.inode = new(inode)
			d.link(entry{name, f.inode})
		}
		f.reported = f.failures
		d.openFiles++
		return nil
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (d *Dir) link(e entry) {
	d.files = e.apply(d.files)
	d.unsynced = append(d.unsynced, e)
}

func (e entry) apply(files map[string]*inode) map[string]*inode {
	if files == nil {
		files = map[string]*inode{}
	}
	if files[e.name] = e.file; e.file == nil {
		delete(files, e.name)
	}
	return files
}

// Find fails if there is no such file.
func (d *Dir) Find(name string) error {
	return d.do("Find", name, func() error {
		if d.files[name] == nil {
			return fs.ErrNotExist
		}
		return nil
	})
}

// List returns the files' names in order.
func (d *Dir) List() (names []string, err error) {
	err = d.do("List", "", func() error {
		names = slices.Sorted(maps.Keys(d.files))
		return nil
	})
	return names, err
}

// Remove deletes a file, and frees its space at once.
func (d *Dir) Remove(name string) error {
	return d.do("Remove", name, func() error {
		if d.files[name] == nil {
			return fs.ErrNotExist
		}
		d.link(entry{name: name})
		return nil
	})
}

// Sync makes the list of files durable, but nothing in them.
func (d *Dir) Sync() error {
	return d.do("Sync", "", func() error {
		d.synced, d.unsynced = maps.Clone(d.files), nil
		return nil
	})
}
