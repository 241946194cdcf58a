package disk

import (
	"errors"

	"beanpole/wal"
)

// Preferred is a wal.Dir that finds its disk full only once other files have given way.
type Preferred struct {
	wal.Dir
	// GiveWay frees about so many bytes, and reports whether it has freed any. Any goroutine may call it.
	GiveWay func(bytes int64) bool
}

// Open opens a file that exists.
func (d Preferred) Open(name string) (wal.File, error) { return d.open(d.Dir.Open, name) }

// Create opens a file, making it if need be.
func (d Preferred) Create(name string) (wal.File, error) { return d.open(d.Dir.Create, name) }

func (d Preferred) open(open func(string) (wal.File, error), name string) (wal.File, error) {
	for {
		f, err := open(name)
		if err == nil {
			return preferredFile{f, d}, nil
		}
		if !d.makesRoom(err, 1) {
			return nil, err
		}
	}
}

func (d Preferred) makesRoom(failure error, bytes int64) bool {
	return failure != nil && errors.Is(failure, wal.ErrNoSpace) && d.GiveWay(bytes)
}

type preferredFile struct {
	wal.File
	dir Preferred
}

func (f preferredFile) Allocate(size, newSize int64) error {
	for {
		if err := f.File.Allocate(size, newSize); !f.dir.makesRoom(err, newSize-size) {
			return err
		}
	}
}

func (f preferredFile) WriteAt(p []byte, offset int64) (int, error) {
	for {
		if n, err := f.File.WriteAt(p, offset); !f.dir.makesRoom(err, int64(len(p))) {
			return n, err
		}
	}
}
