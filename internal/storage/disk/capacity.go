package disk

import "os"

// Capacity returns the bytes that the directory's files could take in all: what
// they take now, and the free space beside them.
func (d Dir) Capacity() (int64, error) {
	// Files may grow or go meanwhile. With the lesser of two readings of the free
	// space, no byte is counted twice.
	before, err := d.Free()
	if err != nil {
		return 0, err
	}
	entries, err := os.ReadDir(string(d))
	if err != nil {
		return 0, err
	}
	var used int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			used += info.Size()
		}
	}
	after, err := d.Free()
	return used + min(before, after), err
}
