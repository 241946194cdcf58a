package backlog_test

import (
	"os"
	"syscall"
	"testing"
)

func (q *queue) reload(policy string) {
	q.t.Helper()
	must(q.t, os.WriteFile(q.config, []byte(configOf(policy)), 0o600))
	q.Signal(syscall.SIGHUP)
	q.AwaitLog("reloaded")
}

func (q *queue) upgrade() {
	q.t.Helper()
	q.Signal(syscall.SIGUSR2)
	q.AwaitLog("upgraded in place")
}

func TestAReloadReadsTheKeysFromTheLog(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	q.fill(300)
	q.reload(keyed)
	q.expectKeysInForce()
}

func TestAnUpgradeInPlaceKeepsBodiesAndKeys(t *testing.T) {
	t.Parallel()
	q := start(t, keyed)
	q.fill(300)
	q.upgrade()
	q.expectAbsent(250)
	q.expectKeysInForce()
}
