package release_test

import (
	"testing"

	"beanpole/internal/test/testbed"
)

func TestKeysChangeWithAnUpgradeInPlace(t *testing.T) {
	t.Parallel()
	s, upgrade := startUpgradable(t, "-b", t.TempDir(), "--config", testbed.File(t, "keys.toml", keyRules))
	c := s.Dial()
	putByReleasedKeys(t, c)

	upgrade()
	s.AwaitLog("upgraded in place")
	expectCurrentKeys(t, c)
}
