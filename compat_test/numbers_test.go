package compat_test

import (
	"os/exec"
	"testing"

	"beanpole/internal/test/testbed"
)

// beaneater sends a number as Ruby prints it.
func TestBeaneaterSendsFloats(t *testing.T) {
	t.Parallel()
	beaneater.need(t)
	s := serve(t)
	client := testbed.Spawn(t, exec.Command("ruby", "-rbeaneater", "-e", `
		tubes = Beaneater.new(ARGV[0]).tubes
		[0.5, 0.0, 0.00005].each { |timeout| tubes.reserve(timeout) rescue print $!.class, " " }
		tubes["default"].put("kicked", delay: 600)
		tubes["default"].kick(1.0)
		print tubes.reserve(1.5).body, " ", tubes.reserve(-1).body`, s.addr))
	s.awaitStat(t, "stats", "current-waiting", "1")
	testbed.Dial(t, s.addr).Put(0, 0, 60, "awaited")
	expectSuccess(t, client)
	const timedOut = "Beaneater::TimedOutError "
	expectEqual(t, client.Log(), timedOut+timedOut+timedOut+"kicked awaited")
}
