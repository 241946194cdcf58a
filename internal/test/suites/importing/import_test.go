//go:build unix

package importing_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestJobsKeepTheirStatesTimesAndOrder(t *testing.T) {
	t.Parallel()
	const policies = "[[tube]]\nmatch = \"*\"\nunique = true\nmax_jobs = 2\n"
	single := func(t *testing.T) *testbed.Server {
		return testbed.Start(t, "--config", testbed.File(t, "config.toml", policies))
	}
	cluster := func(t *testing.T) *testbed.Server {
		node := testbed.StartCluster(t, 3).Nodes[0].Leader().Others()[0]
		c := node.Dial()
		testbed.Eventually(t, "the third level", func() bool {
			line, _ := c.Do("name-connection test")
			return line == "NAMED"
		})
		return node.Server
	}
	beanstalkd := func(t *testing.T) *testbed.Server { return testbed.Beanstalkd(t) }
	beanpole := func(t *testing.T) *testbed.Server { return testbed.Start(t, "-F") }
	for name, pair := range map[string][2]func(*testing.T) *testbed.Server{
		"from beanstalkd": {beanstalkd, single}, "from beanpole": {beanpole, single}, "to a cluster": {beanstalkd, cluster},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			from, to := pair[0](t), pair[1](t)
			old, tubes := from.Dial(), []string{"007", strings.Repeat("x", 200)}
			var byPriority [2][]string
			for i := range 600 {
				use(old, tubes[i%2])
				priority, body := 1-i/2%20/19, fmt.Sprint("job ", i/2)
				if old.Put(priority, 0, 1, body); i%2 == 0 {
					byPriority[priority] = append(byPriority[priority], body)
				}
			}
			use(old, "default")
			later := old.Put(3, 0, 44, "later")
			old.Do("reserve-job " + later)
			old.Expect("release "+later+" 5 9000", "RELEASED")
			ids := []string{old.Put(0, 0, 9, "twin"), old.Put(0, 0, 9, ""), old.Put(0, 0, 9, "twin"), old.Put(0, 0, 9, "a\r\nb")}
			for _, i := range []int{3, 0, 2, 1} {
				bury(old, ids[i])
			}
			old.Put(0, 0, 9, "twin")
			old.Put(0, 0, 9, "twin")

			expectEnd(t, startImport(t, from.Addr, to.Addr), 0, "imported 607 jobs")
			expectStats(t, old, "stats-tube default", "pause", "0")
			to.AwaitLog("command=import-job count=256")
			c := to.Dial()
			line, _ := c.Do("peek-delayed")
			job := "stats-job " + strings.Fields(line)[1]
			expectStats(t, c, job, "pri", "5", "ttr", "44", "reserves", "1")
			if delay, _ := strconv.Atoi(c.Stats(job)["delay"]); delay < 8800 || delay > 9000 {
				t.Errorf("the delay is %d, want nearly 9000", delay)
			}
			expect := func(state string, want ...string) {
				if got := takeAll(c, state); !slices.Equal(got, want) {
					t.Errorf("the %s jobs are %q, want %q", state, got, want)
				}
			}
			expect("buried", "a\r\nb", "twin", "twin", "")
			expect("ready", "twin", "twin")
			use(c, tubes[0])
			expect("ready", slices.Concat(byPriority[:]...)...)
			expectStats(t, c, "stats-tube "+tubes[1], "current-jobs-ready", "300")
		})
	}
}

func TestAJobIsSyncedAsItWasWhateverTheMode(t *testing.T) {
	t.Parallel()
	http := "127.0.0.1:" + testbed.FreePort(t)
	from, to := testbed.Beanstalkd(t), testbed.Start(t, "-F", "--http", http)
	to.Dial().Put(0, 0, 9, "the first put reserves ids, with a sync")
	syncs := func() float64 { return testbed.Metrics(t, http)["beanpole_log_sync_seconds_count"] }
	old, before := from.Dial(), syncs()
	for range 5 {
		bury(old, old.Put(0, 0, 9, "job"))
	}
	expectEnd(t, startImport(t, from.Addr, to.Addr), 0, "imported 5 jobs")
	if got := syncs() - before; got < 5 {
		t.Errorf("5 batches took %v syncs", got)
	}
	to.Restart()
	expectStats(t, to.Dial(), "stats-job 2", "state", "buried", "reserves", "1", "pri", "7")
}

func TestOldWorkersGetNoJobOfABatch(t *testing.T) {
	t.Parallel()
	from, to := testbed.Beanstalkd(t), testbed.Start(t)
	old := from.Dial()
	held := old.Put(0, 0, 600, "held")
	old.Do("reserve")
	old.Put(0, 0, 1, "moved")
	cancelled := old.Put(0, 0, 1, "cancelled")
	address, await, resume := stallBefore(t, to.Addr, "cancelled")
	p := startImport(t, from.Addr, address)
	await()
	old.Expect("reserve-with-timeout 0", "TIMED_OUT")
	old.Expect("delete "+cancelled, "DELETED")
	testbed.Eventually(t, "the pause to be renewed", func() bool { return old.Stats("stats-tube default")["cmd-pause-tube"] != "1" })
	resume()
	expectEnd(t, p, 1, "0 waiting and 1 reserved")

	p = startImport(t, from.Addr, to.Addr, "--follow", "--idle", "1ms")
	old.Expect("bury "+held+" 0", "BURIED")
	p.AwaitLog("producers are still connected to it: 1")
	_ = old.Close()
	expectEnd(t, p, 0, "imported 1 job")
	c := to.Dial()
	if got := append(takeAll(c, "ready"), takeAll(c, "buried")...); !slices.Equal(got, []string{"moved", "held"}) {
		t.Errorf("the new server has %q", got)
	}
}

func TestAPauseHoldsOnBothServers(t *testing.T) {
	t.Parallel()
	from, to := testbed.Beanstalkd(t), testbed.Start(t)
	old := from.Dial()
	old.Put(0, 0, 9, "job")
	old.Expect("pause-tube default 5000", "PAUSED")
	expectEnd(t, startImport(t, from.Addr, to.Addr), 0, "imported 1 job")
	expectStats(t, old, "stats-tube default", "pause", "5000")
	expectStats(t, to.Dial(), "stats-tube default", "current-jobs-ready", "1")
	to.Dial().Expect("reserve-with-timeout 0", "TIMED_OUT")
}

func TestWhatCannotBeMovedStays(t *testing.T) {
	t.Parallel()
	from := testbed.Beanstalkd(t, "-z", "200000")
	old := from.Dial()
	old.Put(0, 0, 9, strings.Repeat("x", 200000))
	refused := func(to, text string) {
		t.Helper()
		expectEnd(t, startImport(t, from.Addr, to), 1, text)
		expectStats(t, old, "stats-job 1", "state", "ready", "reserves", "0")
		expectStats(t, old, "stats-tube default", "pause", "0")
	}
	large := testbed.Start(t, "-z", "200000", "--in-memory")
	refused(large.Addr, "--allow-in-memory")
	expectEnd(t, startImport(t, from.Addr, testbed.Beanstalkd(t).Addr), 4, "cannot import")
	expectEnd(t, startImport(t, "localhost:"+large.Port, large.Addr), 1, "the same server")

	draining := testbed.Start(t, "-z", "200000")
	draining.Dial().Expect("drain on", "DRAINING")
	refused(draining.Addr, "drain mode")
	rules := func(right string) string {
		text := fmt.Sprintf("[[access]]\nnetwork = \"127.0.0.0/8\"\nmatch = \"*\"\nallow = [%q]\n", right)
		return testbed.Start(t, "-z", "200000", "--config", testbed.File(t, right+".toml", text)).Addr
	}
	refused(rules("produce"), "access rules")

	use(old, "other")
	old.Put(0, 0, 9, "small")
	small := testbed.Start(t)
	refused(small.Addr, "job 1 has 200000 bytes; raise the new server's -z")
	expectStats(t, small.Dial(), "stats-tube other", "current-jobs-ready", "1")
	expectEnd(t, startImport(t, from.Addr, rules("administer")), 0, "imported 1 job")
}

func TestTwoNodesOfOneClusterAreRefused(t *testing.T) {
	t.Parallel()
	nodes := testbed.StartCluster(t, 3).Nodes
	expectEnd(t, startImport(t, nodes[0].Addr, nodes[1].Addr), 1, "the same server or cluster")
}

func TestFollowOutlastsARestartOfATargetWithTLS(t *testing.T) {
	t.Parallel()
	authority, address := testbed.NewAuthority(t), "127.0.0.1:"+testbed.FreePort(t)
	from, to := testbed.Beanstalkd(t), testbed.Start(t, authority.Issue("queue").Flags(address)...)
	old := from.Dial()
	p := startImport(t, from.Addr, "tls:"+address, "--tls-ca", authority.Cert, "--follow", "--idle", "0")
	awaitEmpty := func() {
		testbed.Eventually(t, "the job to be moved", func() bool { return old.Stats("stats")["current-jobs-ready"] == "0" })
	}
	old.Put(0, 0, 9, "first")
	awaitEmpty()
	to.Kill()
	old.Put(0, 0, 9, "second")
	p.AwaitLog("trying again")
	to.Restart()
	awaitEmpty()
	p.Signal(syscall.SIGTERM)
	expectEnd(t, p, 0, "imported 2 jobs")
	expectStats(t, to.Dial(), "stats", "current-jobs-ready", "2")
}

func TestAnOrderedTubeIsFilledJobByJobAndNotEmptied(t *testing.T) {
	t.Parallel()
	const policy = "[[tube]]\nmatch = \"default\"\ngroup_by = \"user\"\nordered = true\n"
	from, ordered := testbed.Beanstalkd(t), testbed.Start(t, "--config", testbed.File(t, "config.toml", policy))
	old := from.Dial()
	old.Put(0, 0, 600, `{"user":1,"step":1}`)
	old.Put(0, 0, 600, `{"user":1,"step":2}`)
	expectEnd(t, startImport(t, from.Addr, ordered.Addr), 0, "imported 2 jobs")
	ordered.AwaitLog("command=import-job count=1 ")
	expectEnd(t, startImport(t, ordered.Addr, testbed.Start(t).Addr), 1, "ordered groups cannot be moved")
	c := ordered.Dial()
	c.Expect("reserve-with-timeout 0", "RESERVED 1 19")
	c.Expect("reserve-with-timeout 0", "TIMED_OUT")
}
