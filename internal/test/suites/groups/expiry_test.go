package groups_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const (
	deadLetterLine = "is now a dead letter"
	expiryLine     = "a job expired, and was deleted"
)

func everyTubeFlag(t *testing.T) string {
	t.Helper()
	return "--config=" + testbed.File(t, "beanpole.toml", `
[[tube]]
match = "*"
max_attempts = 1
dead_letter = "dead"
expire_after = "1s"
`)
}

// failOne makes a dead letter, and returns its id.
func failOne(t *testing.T, address string) string {
	t.Helper()
	w := connect(t, address, "work")
	w.Send("reserve\r\n") // so that the job cannot expire first
	connect(t, address, "work").put("a1")
	id := w.receive("a1")
	w.Expect("release "+id+" 0 0", "RELEASED")
	return id
}

func TestExpiriesAreLoggedOrCountedAndDeadLettersStay(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, "-b", t.TempDir(), everyTubeFlag(t))
	id := failOne(t, server.Addr)
	w := connect(t, server.Addr, "idle")
	w.put(strings.Repeat("a1 ", 25))
	w.awaitStat("describe-tube idle", "total-expired", "25")
	w.expectStat("describe-job "+id, "tube", "dead")
	server.Stop()
	for text, want := range map[string]int{deadLetterLine: 1, "tube=idle": 20, "jobs=5": 1} {
		if got := strings.Count(server.Log(), text); got != want {
			t.Errorf("%q is logged %d times, want %d:\n%s", text, got, want, server.Log())
		}
	}
}

func TestANodeDoesNotLogWhatItReplays(t *testing.T) {
	t.Parallel()
	node := testbed.StartCluster(t, 1, everyTubeFlag(t)).Nodes[0]
	node.AwaitLog("feature level has risen")
	w := connect(t, node.Addr, "idle")
	testbed.Eventually(t, "the rules to be in force", func() bool { return w.Stats("describe-tube idle")["policy-match"] != "" })
	id := failOne(t, node.Addr)
	node.AwaitLog(deadLetterLine)
	node.Kill()

	node.Start()
	node.AwaitService()
	connect(t, node.Addr, "idle").put("a1")
	node.AwaitLog(expiryLine)
	connect(t, node.Addr, "idle").expectStat("describe-job "+id, "tube", "dead")
	if strings.Contains(node.Log(), deadLetterLine) {
		t.Errorf("the dead letter is logged again:\n%s", node.Log())
	}
}
