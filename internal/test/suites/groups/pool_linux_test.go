package groups_test

import (
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAPoolThroughAnUpgradeInPlace(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, "-b", t.TempDir(), "--config", testbed.File(t, "pool.toml", poolSection))
	fillPool(t, server.Addr, "a1 a2 b1 h1 h2 h3 h4")
	w := connect(t, server.Addr, "all")
	w.take("h1")
	w.take("a1")
	server.Signal(syscall.SIGUSR2)
	server.AwaitLog("upgraded in place")
	w.expectStat("stats-tube all", "total-jobs", "7")
	w.expectWork("h2 b1 h3 h4 a2")
}
