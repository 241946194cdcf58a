//go:build unix

package datadir

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNewFilesAreTheOwnersAlone(t *testing.T) {
	bothServers(t, func(t *testing.T, start starter) {
		dir := filled(t, start, 30)
		spoil(t, dir, 2)
		check(t, os.Remove(filepath.Join(dir, "lock")))
		walk := func(visit func(path string) error) {
			check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
				if err != nil || path == dir {
					return err
				}
				return visit(path)
			}))
		}
		owner := os.Geteuid()
		if owner == 0 {
			owner = 12345
			walk(func(path string) error { return os.Chown(path, owner, owner) })
		}

		run(t, repairCommand(t, dir), 0)
		walk(func(path string) error {
			var stat unix.Stat_t
			err := unix.Stat(path, &stat)
			if int(stat.Uid) != owner || stat.Mode&0o077 != 0 {
				t.Errorf("%s has the owner %d and the mode %o", path, stat.Uid, stat.Mode)
			}
			return err
		})
	})
}
