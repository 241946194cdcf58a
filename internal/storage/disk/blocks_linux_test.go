package disk

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestFreeSpaceIsCountedInFragments(t *testing.T) {
	virtiofs := unix.Statfs_t{Bsize: 1 << 20, Frsize: 4096, Bavail: 1000}
	if got := freeBytes(&virtiofs); got != 4_096_000 {
		t.Errorf("1,000 free blocks of 4,096 bytes are counted as %d bytes", got)
	}
}
