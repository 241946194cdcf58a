//go:build unix

package datadir

import (
	"os"

	"golang.org/x/sys/unix"
)

// copyOwner gives what root has made to the owner of another file, so that the
// server's own user can start after "sudo beanpole repair".
func copyOwner(from string, paths ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	var model unix.Stat_t
	if err := unix.Stat(from, &model); err != nil {
		return &os.PathError{Op: "stat", Path: from, Err: err}
	}
	for _, path := range paths {
		if err := os.Lchown(path, int(model.Uid), int(model.Gid)); ignoreAbsent(err) != nil {
			return err
		}
	}
	return nil
}
