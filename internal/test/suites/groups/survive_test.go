package groups_test

import (
	"strconv"
	"testing"

	"beanpole/internal/test/testbed"
)

const policies = `
[[tube]]
match = "fair"
group_by = "tenant"
expire_after = "1h"

[[tube]]
match = "rated"
group_by = "tenant"
group_rate = "1/1h"

[[tube]]
match = "named*"
group_by = "tenant"
group_concurrency = 1
max_attempts = 1
backoff = ["1h"]

[[tube.group]]
name = "v"
concurrency = 2
rate = "3/1h"
max_jobs = 4

[[tube]]
match = "hooks"
group_by = "tenant"
ordered = true

[[tube]]
match = "brief"
expire_after = "1s"
expire_to = "stale"
`

func configFlag(t *testing.T) string {
	t.Helper()
	return "--config=" + testbed.File(t, "beanpole.toml", policies)
}

// A scene is a queue with jobs in the midst of each kind of policy.
type scene struct {
	t               *testing.T
	holder          worker // of the first job of the ordered group b
	backingOff      string // the first job of the ordered group a
	released        string // by an operator, in its last attempt
	aged            string // has been ready for over a second
	expired, doomed string // one has expired, and one is about to
}

func setScene(t *testing.T, address string) *scene {
	t.Helper()
	fair, rated, hooks := connect(t, address, "fair"), connect(t, address, "rated"), connect(t, address, "hooks")
	s := &scene{t: t, holder: hooks, aged: fair.put("a1 a2 a3 a4 b1 b2")}
	fair.Expect("delete "+fair.take("a1"), "DELETED")
	rated.put("a1 a2")
	rated.expectWork("a1")

	hooks.put("a1 a2 b1 b2")
	s.backingOff = hooks.take("a1")
	hooks.Expect("release "+s.backingOff+" 99 3600", "RELEASED")
	hooks.take("b1")
	hooks.Put(0, 0, 600, bodyOf("a3")) // more urgent than those before it

	named := connect(t, address, "named")
	for _, pause := range []string{"named 3600 a", "named 3600 b", "named 0 b", "named-later 3600 a"} {
		named.Expect("pause-group "+pause, "PAUSED")
	}
	named.put("a1 b1 v1 v2 v3 v4")
	named.Expect(testbed.PutCommand(0, 0, 1, bodyOf("v5")), "OUT_OF_MEMORY")
	s.released = named.take("b1")
	named.Expect("release-job "+s.released, "RELEASED")

	brief := connect(t, address, "brief")
	s.expired = brief.put("a1")
	brief.awaitStat("describe-job "+s.expired, "tube", "stale")
	s.doomed = brief.put("a2")
	return s
}

// expectJobsKept checks what the log keeps.
func (s *scene) expectJobsKept(address string) {
	s.t.Helper()
	hooks := connect(s.t, address, "hooks")
	hooks.expectStat("describe-group hooks a", "held-back", "order")
	_ = s.holder.Close()
	first := hooks.take("b1")
	hooks.expectWork("")
	hooks.expectStat("describe-tube hooks", "held-back", "groups")
	hooks.Expect("delete "+first, "DELETED")
	hooks.expectWork("b2")
	hooks.Expect("kick-job "+s.backingOff, "KICKED")
	hooks.expectWork("a1 a2 a3")

	named, later := connect(s.t, address, "named"), connect(s.t, address, "named-later")
	named.expectStat("describe-job "+s.released, "reserves", "0")
	named.expectWork("v1 b1 v2 v3", "b1 v1 v2 v3")
	named.expectStat("describe-group named v", "held-back", "group-rate")
	named.expectStat("describe-group named a", "held-back", "group-paused")
	named.Send("reserve\r\n")
	later.Expect("pause-group named 0 a", "PAUSED")
	named.receive("a1")
	later.put("a1 b1")
	later.expectWork("b1")

	if left, _ := strconv.Atoi(hooks.Stats("describe-job " + s.aged)["expires-in"]); left < 3000 || left > 3598 {
		s.t.Errorf("a job that has waited a little over a second of its hour has %d seconds left", left)
	}
	hooks.awaitStat("describe-job "+s.doomed, "tube", "stale")
	brief := connect(s.t, address, "brief")
	brief.Send("reserve\r\n") // so that the returned job cannot expire again
	hooks.awaitStat("stats-tube brief", "current-waiting", "1")
	hooks.Expect("return-job "+s.expired, "MOVED")
	brief.receive("a1")
}

// expectTurnsKept checks what only a restart forgets.
func (s *scene) expectTurnsKept(address string) {
	s.t.Helper()
	connect(s.t, address, "fair").expectWork("b1 a2 b2 a3 a4")
	rated := connect(s.t, address, "rated")
	rated.expectStat("describe-group rated a", "held-back", "group-rate")
	rated.put("b1")
	rated.expectWork("b1")
}

func TestAKillAndARestart(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, "-b", t.TempDir(), configFlag(t))
	s := setScene(t, server.Addr)
	server.Restart()
	s.expectJobsKept(server.Addr)
	connect(t, server.Addr, "fair").expectWork("a2 b1 a3 b2 a4", "b1 a2 b2 a3 a4")
}

func TestAChangeOfLeader(t *testing.T) {
	t.Parallel()
	leader := testbed.StartCluster(t, 3, configFlag(t)).Nodes[0].Leader()
	leader.AwaitLog("feature level has risen")
	connect(t, leader.Addr, "fair").awaitStat("describe-tube fair", "policy-match", "fair")
	s, follower := setScene(t, leader.Addr), leader.Others()[0]
	leader.Kill()
	testbed.Eventually(t, "another leader", func() bool { return follower.Leader() != leader })
	follower.AwaitService()
	s.expectJobsKept(follower.Addr)
	s.expectTurnsKept(follower.Addr)
}
