package disk

import (
	"io/fs"
	"path/filepath"
)

// Capacity returns the bytes that the directory's files could take in all: what
// they and those in its folders take now, and the free space beside them.
func (d Dir) Capacity() (int64, error) {
	// Files may grow or go meanwhile. With the lesser of two readings of the free
	// space, no byte is counted twice.
	before, err := d.Free()
	if err != nil {
		return 0, err
	}
	var used int64
	if err := filepath.WalkDir(string(d)+string(filepath.Separator), func(_ string, entry fs.DirEntry, err error) error {
		if entry == nil {
			return err
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			used += info.Size()
		}
		return nil
	}); err != nil {
		return 0, err
	}
	after, err := d.Free()
	return used + min(before, after), err
}
