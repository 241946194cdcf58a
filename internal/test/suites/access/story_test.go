package access_test

import (
	"strings"
	"testing"
)

func TestStoriesAndFailuresShowOnlyTubesThatTheClientMayRead(t *testing.T) {
	t.Parallel()
	s := start(t, root+roles["observer"]+"[[tube]]\nmatch = '*'\nkeep_finished = '1h'\n")
	keeper := s.as("root")
	for _, tube := range []string{"secret", "mine"} {
		keeper.Expect("use "+tube, "USING "+tube)
		id := keeper.Put(0, 0, 60, "job")
		keeper.Do("reserve-job " + id)
		keeper.Expect("report-job "+id+" failed a reason of "+tube, "REPORTED")
		keeper.Expect("delete "+id, "DELETED")
		keeper.Do("use mine")
		keeper.Expect("mark-put-again "+id, "ACCEPTING")
	}
	for _, command := range []string{"job-story 2", "list-failures"} {
		_, whole := keeper.Do(command)
		_, seen := s.as("observer").Do(command)
		if !strings.Contains(whole, "of secret") || !strings.Contains(seen, "of mine") || strings.Contains(seen, "secret") {
			t.Errorf("of %s, the observer sees %s", whole, seen)
		}
	}
}
