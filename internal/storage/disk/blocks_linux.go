package disk

import "golang.org/x/sys/unix"

// blockSize returns the unit of a file system's counts. Bsize is only the size of
// transfer that it prefers, which on FUSE and virtiofs may be far larger.
func blockSize(stat *unix.Statfs_t) int64 {
	return int64(stat.Frsize) //nolint:unconvert // The type differs between processors.
}
