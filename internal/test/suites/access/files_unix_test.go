//go:build unix

package access_test

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestFilesAreTheirOwnersOnly(t *testing.T) {
	t.Parallel()
	dir, port := filepath.Join(t.TempDir(), "data"), testbed.FreePort(t)
	unmasked := func(args ...string) *testbed.Process {
		return testbed.Spawn(t, exec.Command("sh", append([]string{"-c", `umask 0; exec "$0" "$@"`, testbed.Binary(t)}, args...)...))
	}
	p := unmasked("-l", "127.0.0.1", "-p", port, "-b", dir, "-s", "4096")
	p.AwaitLog("serving")
	c := testbed.Dial(t, "127.0.0.1:"+port)
	for range 3 {
		c.Put(0, 0, 60, strings.Repeat("x", 4000))
	}
	if code := unmasked("dump", "--server", "127.0.0.1:"+port, filepath.Join(dir, "backup")).Wait(); code != 0 {
		t.Fatalf("dump exited with %d", code)
	}
	p.Stop()

	seen := 0
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if seen++; err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	})
	if err != nil || seen < 5 {
		t.Errorf("saw %d files (%v)", seen, err)
	}
}
