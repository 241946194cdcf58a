package history

import (
	"bytes"
	"errors"
	"io/fs"
	"sync"

	"beanpole/wal"
)

// A memoryDir holds the files of a server without a log. It starts empty.
type memoryDir struct {
	files sync.Map // of *memoryFile, by name
}

func (d *memoryDir) Open(name string) (wal.File, error) {
	if f, ok := d.files.Load(name); ok {
		return f.(*memoryFile), nil
	}
	return nil, fs.ErrNotExist
}

func (d *memoryDir) Create(name string) (wal.File, error) {
	f, _ := d.files.LoadOrStore(name, new(memoryFile))
	return f.(*memoryFile), nil
}

func (d *memoryDir) Find(name string) error {
	_, err := d.Open(name)
	return err
}

func (d *memoryDir) Remove(name string) error {
	d.files.Delete(name)
	return nil
}

func (d *memoryDir) List() ([]string, error) { return nil, nil } // it is asked only at the start
func (d *memoryDir) Sync() error             { return nil }

type memoryFile struct {
	mu   sync.Mutex
	data []byte
}

func (f *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

// WriteAt leaves no holes, since the history makes none.
func (f *memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if need := int(offset) + len(p); need > cap(f.data) {
		f.data = append(make([]byte, 0, 2*need), f.data...)
	}
	f.data = append(f.data, p[copy(f.data[offset:], p):]...)
	return len(p), nil
}

// Truncate also gives up the room to grow, which a sealed segment does not need.
func (f *memoryFile) Truncate(size int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.data = bytes.Clone(f.data[:size])
	return nil
}

func (f *memoryFile) Size() (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return int64(len(f.data)), nil
}

func (f *memoryFile) Allocate(_, _ int64) error { return errors.ErrUnsupported }
func (f *memoryFile) Sync() error               { return nil }
func (f *memoryFile) Close() error              { return nil }
