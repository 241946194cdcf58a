package release_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// startUpgradable starts a server of the release. Upgrade puts this program in its place, and
// signals it.
func startUpgradable(t *testing.T, args ...string) (s *testbed.Server, upgrade func()) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "beanpole")
	check(t, os.Symlink(testbed.Released(t), path))
	s = testbed.StartProgram(t, path, args...)
	return s, func() {
		t.Helper()
		check(t, os.Remove(path))
		check(t, os.Symlink(testbed.Binary(t), path))
		s.Signal(syscall.SIGUSR2)
	}
}
