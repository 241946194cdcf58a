package backlog_test

import "testing"

// The bodies take 156 MiB, and the bound is that of docs/limits.md.
func TestNothingBringsTheBacklogIntoMemory(t *testing.T) {
	const jobs, boundMiB = 5000, 1.25*16 + 50
	t.Setenv("BEANPOLE_BINARY", "") // the race detector multiplies memory
	q := start(t, "", "--body-cache", "4MiB", "--max-memory", "16MiB", "-s", "4194304")
	q.size = 32 << 10
	for _, stage := range []struct {
		name string
		run  func()
	}{
		{"the puts", func() { q.fill(jobs) }},
		{"a search", func() { q.run("jobs default --grep job-4999.", 0, "\n4999 ") }},
		{"a dump", func() { q.run("dump /dev/null", 0, "dumped 5000 jobs") }},
		{"compaction", q.compact},
		{"a reload", func() { q.reload("unique = true\nkeep_finished = '1h'"); q.put(1) }},
		{"an upgrade in place", q.upgrade},
		{"a restart", func() { q.restart(); q.put(1) }},
		{"the work", func() { q.work(1, jobs) }},
	} {
		stage.run()
		if peak := q.MiB("VmHWM"); peak > boundMiB {
			t.Errorf("by the end of %s, the server had taken %.0f MiB", stage.name, peak)
		} else {
			t.Logf("%s: %.0f MiB", stage.name, peak)
		}
	}
}
