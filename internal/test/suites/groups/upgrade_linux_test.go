package groups_test

import (
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAnUpgradeInPlace(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, "-b", t.TempDir(), configFlag(t))
	s := setScene(t, server.Addr)
	server.Signal(syscall.SIGUSR2)
	server.AwaitLog("upgraded in place")
	s.holder.expectStat("describe-group hooks b", "reserved", "1")
	s.expectJobsKept(server.Addr)
	s.expectTurnsKept(server.Addr)
}
