package release_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestKeysChangeWithAnUpgradeInPlace(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "beanpole")
	check(t, os.Symlink(testbed.Released(t), path))
	s := testbed.StartProgram(t, path, "-b", t.TempDir(), "--config", testbed.File(t, "keys.toml", keyRules))
	c := s.Dial()
	putByReleasedKeys(t, c)

	check(t, os.Remove(path))
	check(t, os.Symlink(testbed.Binary(t), path))
	s.Signal(syscall.SIGUSR2)
	s.AwaitLog("upgraded in place")
	expectCurrentKeys(t, c)
}
