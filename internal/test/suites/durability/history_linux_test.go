package durability_test

import (
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestTheHistoryGivesWayBeforeAPutIsRefused(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("x", 20_000)
	fit := func(flags ...string) (jobs int, before, after float64) {
		site := "127.0.0.1:" + testbed.FreePort(t)
		dir := filepath.Join(testbed.SmallDisk(t, 4<<20), "data")
		c := testbed.Start(t, append(flags, "-b", dir, "-s131072", "--http", site)...).Dial()
		for range 100 {
			c.Expect("delete "+c.Put(0, 0, 60, body), "DELETED")
		}
		c.Do("job-history 1") // which has all events written
		before = testbed.Metrics(t, site)["beanpole_history_bytes"]
		for line := "INSERTED"; strings.HasPrefix(line, "INSERTED") && jobs < 1000; jobs++ {
			line, _ = c.Do(testbed.PutCommand(0, 0, 60, body))
		}
		return jobs, before, testbed.Metrics(t, site)["beanpole_history_bytes"]
	}
	without, _, _ := fit("--history-size", "0")
	with, before, after := fit()
	if with < without-1 || without > 250 || before < 1e6 || after > 0 {
		t.Errorf("%d jobs fit beside a history of %.0f and then %.0f bytes, and %d without", with, before, after, without)
	}
}

func TestTheHistoryGivesWayAtOnceToAJobLargerThanItsMargin(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t, "-b", filepath.Join(testbed.SmallDisk(t, 4<<20), "data"), "-s131072", "-z2MB").Dial()
	for range 100 {
		c.Expect("delete "+c.Put(0, 0, 60, strings.Repeat("x", 20_000)), "DELETED")
	}
	c.Expect("peek-finished 1", "FOUND 1 20000")
	c.Put(0, 0, 60, strings.Repeat("x", 1_500_000))
}
