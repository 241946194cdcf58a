package wal

import (
	"errors"
	"fmt"
	"io"
)

// A Dir is the directory that a log lives in. A running Sync calls it from
// another goroutine.
type Dir interface {
	// Open opens a file that exists, for reading and writing.
	Open(name string) (File, error)
	// Create is like Open, but makes the file if there is none.
	Create(name string) (File, error)
	// Find fails if there is no such file. It costs less than Open.
	Find(name string) error
	List() ([]string, error)
	Remove(name string) error
	// Sync makes the creation and removal of files durable.
	Sync() error
}

// A File is an open file of a Dir.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	// Allocate extends a file of the given size to a new one with zeroes, such
	// that writing over them needs no more disk space.
	Allocate(size, newSize int64) error
	Truncate(size int64) error
	Sync() error
}

var (
	// ErrNoSpace must be wrapped by the errors of Dir.Create and File.Allocate
	// when the disk is full. It is the only error that a log survives.
	ErrNoSpace = errors.New("the disk is full")
	// ErrNewer is returned for a log in a later format.
	ErrNewer = errors.New("the log was written by a newer version")
)

// A Gap is a part of the log that holds no intact record.
type Gap struct { //nolint:errname // It is mostly a finding, and an error only from Open.
	File           string
	Offset, Length int64
	Cause          string
}

// Error makes a Gap the error for a damaged log.
func (g *Gap) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %s", g.File, g.Offset, g.Cause)
}

// A Record is one record of a log. Its Data is valid only during the call that
// it is passed to.
type Record struct {
	Segment uint64
	Size    int // on disk
	Data    []byte
	Offset  int64 // in its segment; see RecordAt
}
