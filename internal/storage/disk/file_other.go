//go:build !linux

package disk

func (f file) Allocate(size, newSize int64) error { return f.fill(size, newSize) }
