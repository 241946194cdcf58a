package upgrade_test

import (
	"strings"
	"testing"
)

func TestAWorkerReportsAcrossAnUpgrade(t *testing.T) {
	t.Parallel()
	s := start(t, "-b", t.TempDir())
	c := s.Dial()
	c.Expect("name-connection web-1", "NAMED")
	for range 2 {
		c.Put(0, 0, 600, "job")
		c.Do("reserve")
	}
	c.Expect("report-job 1 failed before", "REPORTED")
	c.Expect("delete 2", "DELETED")
	s.upgrade()

	c.Expect("report-job 2 failed after", "REPORTED")
	c.Expect("report-job 1 failed twice", "REPORTED")
	c.Expect("delete 1", "DELETED")
	expectStat(t, c, "describe-tube default", "total-failed", "2")
	expectStat(t, c, "describe-finished 1", "reason", "before")
	expectStat(t, c, "describe-finished 2", "reason", "after")
	if client := c.Stats("describe-finished 1")["client"]; !strings.HasSuffix(client, " as web-1") {
		t.Errorf("the job was deleted by %s", client)
	}
}
