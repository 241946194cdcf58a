package backlog_test

import (
	"strings"
	"testing"
)

func TestFindReadsBodiesFromTheDisk(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	q.fill(700)
	for command, want := range map[string]int{"find --where tenant=3 --limit 0": 100, "find job-350.": 1, "find --id 350": 1, "find --limit 0": 700} {
		if got := strings.Count(q.run(command, 0, `{"name":"job-350."`), "\n") - 1; got != want {
			t.Errorf("%s found %d jobs, want %d", command, got, want)
		}
	}
	q.expectAbsent(500)
}
