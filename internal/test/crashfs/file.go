package crashfs

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"beanpole/wal"
)

// ErrWriteback is the error of a sync after FailWriteback.
var ErrWriteback = errors.New("an earlier write has failed")

type inode struct {
	data    []byte
	synced  []byte
	changes []change // since the last sync

	failures int // of background writes
}

// A change stores bytes at an offset, and leaves the file with a size.
type change struct {
	offset int64
	data   []byte
	size   int64
}

func (n *inode) size() int64 { return int64(len(n.data)) }

func (n *inode) apply(c change) {
	n.data, n.changes = c.applyTo(n.data), append(n.changes, c)
}

func (c change) applyTo(data []byte) []byte {
	data = resized(data, c.size)
	copy(data[c.offset:], c.data)
	return data
}

func resized(data []byte, size int64) []byte {
	if more := size - int64(len(data)); more > 0 {
		return append(data, make([]byte, more)...)
	}
	return data[:size]
}

type file struct {
	*inode
	dir    *Dir
	name   string
	closed bool

	reported int // of the inode's failures
}

func (f *file) do(method string, work func() error) error {
	return f.dir.do(method, f.name, func() error {
		if f.closed {
			return fs.ErrClosed
		}
		return work()
	})
}

// grow keeps what it got even if it fails, as fallocate may.
func (f *file) grow(size int64) error {
	if got := min(size, f.space()+f.dir.free()); got > f.size() {
		f.apply(change{size: got})
	}
	if f.size() < size {
		return wal.ErrNoSpace
	}
	return nil
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.do("ReadAt", func() error {
		n = copy(p, f.data[min(offset, f.size()):])
		return nil
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && err == nil {
		at := offset + int64(n)
		part := p[n:min(len(p), n+int(blockLen-at%blockLen))]
		err = f.do("WriteAt", func() error {
			if err := f.grow(at + int64(len(part))); err != nil {
				return err
			}
			f.apply(change{at, slices.Clone(part), f.size()})
			n += len(part)
			return nil
		})
	}
	return n, err
}

func (f *file) Size() (size int64, err error) {
	err = f.do("Size", func() error {
		size = f.size()
		return nil
	})
	return size, err
}

func (f *file) Allocate(_, newSize int64) error {
	return f.do("Allocate", func() error { return f.grow(newSize) })
}

func (f *file) Truncate(size int64) error {
	return f.do("Truncate", func() error {
		f.apply(change{size: size})
		return nil
	})
}

func (f *file) Sync() error {
	return f.do("Sync", func() error {
		if f.reported < f.failures {
			f.reported = f.failures
			return ErrWriteback
		}
		for _, c := range f.changes {
			f.synced = c.applyTo(f.synced)
		}
		f.changes = nil
		return nil
	})
}

func (f *file) Close() error {
	return f.do("Close", func() error {
		f.closed = true
		f.dir.openFiles--
		return nil
	})
}
