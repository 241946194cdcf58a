//go:build unix

package access_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestASearchShowsNothingOfOtherTubes(t *testing.T) {
	t.Parallel()
	const uuid = "11111111-1111-4111-8111-111111111111"
	body := `{"uuid":"` + uuid + `","displayName":"A","job":"Illuminate\\Queue\\CallQueuedHandler@call","data":{"order":4711}}`
	s := start(t, root+rule(named("ada"), "open", "observe")+rule(named("ada"), "secret", "produce")+"[[tube]]\nmatch = '*'\nkeep_finished = '1h'\n")
	c := s.as("root")
	for i, name := range []string{"secret", "open"} { // each has a finished job, a buried one and a ready one
		c.Expect("use "+name, "USING "+name)
		for range 3 {
			c.Put(0, 0, 60, body)
		}
		c.Expect(fmt.Sprint("delete ", 3*i+1), "DELETED")
		c.Do(fmt.Sprint("reserve-job ", 3*i+2))
		c.Expect(fmt.Sprintf("report-job %d failed why-%s", 3*i+2, name), "REPORTED")
		c.Expect(fmt.Sprintf("bury %d 0", 3*i+2), "BURIED")
	}
	c.Expect("move-job 2 open", "MOVED")

	ada, id := s.as("ada"), regexp.MustCompile(`(?m)^- id: (\d+)`)
	for filter, want := range map[string]int{
		"since=1h": 4, "word=4711": 4, "word=" + uuid: 4, "uuid=" + uuid: 4, "id=2": 1, "outcome=failed": 1,
		"id=1": 0, "id=3": 0, "word=3": 0, "tube=secret": 0, "grep=secret": 0,
	} {
		_, rows := ada.Do("search-jobs " + filter)
		if len(id.FindAllString(rows, -1)) != want || strings.Contains(rows, "secret") {
			t.Errorf("%s: want %d jobs, and got\n%s", filter, want, rows)
		}
	}
}
