//go:build unix

package process_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func keeping(time string) string { return "[[tube]]\nmatch = '*'\nkeep_finished = '" + time + "'\n" }

func TestHistoryGivesWayToJobs(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("x", 50_000)
	fit := func(flags ...string) (jobs int, before, after map[string]float64) {
		site := "127.0.0.1:" + testbed.FreePort(t)
		c := testbed.Start(t, append(flags, "--in-memory", "--max-memory", "8MiB", "--http", site, "--config", testbed.File(t, "c.toml", keeping("1h")))...).Dial()
		for range 200 {
			c.Expect("delete "+c.Put(0, 0, 60, body), "DELETED")
		}
		before = testbed.Metrics(t, site)
		for line := "INSERTED"; strings.HasPrefix(line, "INSERTED") && jobs < 1000; jobs++ {
			line, _ = c.Do(testbed.PutCommand(0, 0, 60, body))
		}
		return jobs, before, testbed.Metrics(t, site)
	}
	without, _, _ := fit("--history-memory", "0")
	with, before, after := fit()
	// A body that arrives in pieces takes a buffer, which may cost a job or two.
	if with < without-2 || without > 200 {
		t.Errorf("%d jobs fit beside a history, and %d without", with, without)
	}
	const bytes = "beanpole_history_bytes"
	if before[bytes] < 6<<20 || before[bytes] > 8<<20 || after[bytes] > 1<<20 || before["beanpole_history_evictions_total"] == 0 ||
		before["beanpole_history_reach_seconds"] == 0 {
		t.Errorf("the history took %.0f bytes, and then %.0f", before[bytes], after[bytes])
	}
}

func TestHistoryFollowsAReloadAndEndsWithTheProcess(t *testing.T) {
	t.Parallel()
	site, config := "127.0.0.1:"+testbed.FreePort(t), testbed.File(t, "c.toml", keeping("1h"))
	s := testbed.Start(t, "-b", t.TempDir(), "--http", site, "--config", config)
	c := s.Dial()
	c.Expect("delete "+c.Put(0, 0, 60, "done"), "DELETED")
	c.Put(0, 0, 60, "left")
	c.Expect("peek-finished 1", "FOUND 1 4")

	s.Restart()
	c = s.Dial()
	c.Expect("peek-finished 1", "NOT_FOUND")
	if _, classes := c.Do("list-classes default"); !strings.Contains(classes, "waiting: 1\n") {
		t.Errorf("the job from before the restart is not in %s", classes)
	}
	c.Expect("delete 2", "DELETED")
	c.Expect("peek-finished 2", "FOUND 2 4")

	if err := os.WriteFile(config, []byte(keeping("1s")), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Signal(syscall.SIGHUP)
	testbed.Eventually(t, "the history to be freed", func() bool { return testbed.Metrics(t, site)["beanpole_history_bytes"] == 0 })
	c.Expect("job-history 2", "NOT_FOUND")
}
