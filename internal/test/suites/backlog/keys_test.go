package backlog_test

import (
	"os"
	"testing"

	"beanpole/internal/test/testbed"
)

const fullGroups = keyed + "\ngroup_max_jobs = 100"

// expectFullGroup requires that the group of the last jobs takes no more.
func (q *queue) expectFullGroup() {
	q.t.Helper()
	q.c.Expect(testbed.PutCommand(10, 0, 600, `{"name":"one more","tenant":29}`), "OUT_OF_MEMORY")
}

func TestARestartReadsNoBodyForKeys(t *testing.T) {
	t.Parallel()
	q := start(t, fullGroups)
	q.fill(3000)
	q.restart()
	q.expectFullGroup()
	q.c.Expect(testbed.PutCommand(10, 0, 600, q.bodyOf(2950)), "INSERTED 2950")
	if got := q.c.Stats("describe-tube default")["held-back"]; got != "none" {
		t.Errorf("the tube is held back by %s", got)
	}
	q.expectMetric(reads, 0)
	q.expectJob("reserve-with-timeout 0", "RESERVED", 1)
}

func TestAFullGroupTakesNoPutWhileAStartReadsKeys(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]struct {
		program func(testing.TB) string
		policy  string
	}{
		"a log of the release": {testbed.Released, fullGroups},
		"other paths":          {testbed.Binary, "group_by = 'name'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := &queue{t: t, size: 2000, config: testbed.File(t, "beanpole.toml", configOf(first.policy))}
			q.Server = testbed.StartProgram(t, first.program(t), "-b", t.TempDir(), "-F", "--body-cache", "64kB", "--config", q.config)
			q.c = q.Dial()
			q.put(3000)
			must(t, os.WriteFile(q.config, []byte(configOf("group_by = 'tenant'\ngroup_max_jobs = 100")), 0o600))
			q.RestartAs(testbed.Binary(t))
			q.c = q.Dial()
			q.expectFullGroup()
		})
	}
}
