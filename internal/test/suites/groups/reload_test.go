//go:build unix

package groups_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAReloadRegroupsTheJobs(t *testing.T) {
	t.Parallel()
	const backlog = 3000 // more than one slice
	path := testbed.File(t, "beanpole.toml", "")
	server := testbed.Start(t, "--config", path)
	w := connect(t, server.Addr, "jobs")
	reload := func(settings, groups string) {
		t.Helper()
		if err := os.WriteFile(path, []byte("[[tube]]\nmatch = 'jobs'\n"+settings), 0o600); err != nil {
			t.Fatal(err)
		}
		server.Signal(syscall.SIGHUP)
		w.awaitStat("describe-tube jobs", "current-groups", groups)
		w.awaitStat("describe-tube jobs", "held-back", "none")
	}
	w.put("a1")
	w.Send(strings.Repeat(testbed.PutCommand(10, 0, 600, bodyOf("a2"))+"\r\n", backlog))
	for range backlog {
		w.Reply()
	}
	w.put("b2 b3 b4")
	held := w.take("a1")

	reload("group_by = 'tenant'\ngroup_concurrency = 1", "2")
	w.expectStat("describe-group jobs a", "held-back", "group-concurrency")
	w.Expect("release "+w.take("b2")+" 10 0", "RELEASED")

	reload("group_by = 'n'", "4")
	w.expectStat("describe-group jobs 2", "ready", "3001")
	w.expectStat("describe-job "+held, "group", `"1"`)
	w.take("a2")
	w.take("b3")

	reload("max_attempts = 9", "0")
	w.Expect("list-groups jobs", "OK 7")
	w.take("a2")
	w.take("a2")
}
