package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/storage/history"
	"beanpole/tube"
)

// attempt ends an attempt with a command, in which %d is the job's id.
func (c *client) attempt(id int, report, end string) {
	c.engine.Advance(c.engine.scheduler.Now()+tube.Second/1000, 10)
	c.ask(fmt.Sprint("reserve-job ", id))
	if report != "" {
		c.ask(fmt.Sprint("report-job ", id, " ", report))
	}
	c.ask(fmt.Sprintf(end, id))
}

// found returns the ids on all pages of a search, each once.
func (c *client) found(limit int, filter string) string {
	var ids []string
	for cursor := ""; ; {
		reply, _ := c.ask(fmt.Sprintf("search-jobs %d %s%s", limit, cursor, filter))
		for _, match := range regexp.MustCompile(`(?m)^[- ] id: (\d+)$`).FindAllStringSubmatch(reply, -1) {
			if !slices.Contains(ids, match[1]) {
				ids = append(ids, match[1])
			}
		}
		next := regexp.MustCompile(`cursor: "?([^"\n]+)`).FindStringSubmatch(reply)
		if next == nil {
			return strings.Join(ids, " ")
		}
		cursor = next[1] + " "
	}
}

func TestATextIsFoundInTheReportOnAnyAttempt(t *testing.T) {
	c := connect(t, withDefaultHistory(t, history.DefaultRetention), nil)
	for id := 1; id <= 6; id++ {
		c.putOfClass("Ship")
		c.attempt(id, map[bool]string{true: "retried Deadlock%20found%0Aat%20Pay.php", false: "retried Other"}[id < 6], "release %d 0 0")
	}
	c.attempt(1, "succeeded", "delete %d")
	c.attempt(2, "failed Declined", "delete %d")
	c.ask("delete 3")
	c.attempt(4, "failed Declined", "bury %d 0")
	c.attempt(5, "retried Later", "release %d 0 60")
	c.attempt(6, "succeeded", "delete %d")
	for filter, want := range map[string]string{
		"grep=lock%20found":             "5 4 3 2 1",
		"grep=Pay.php":                  "5 4 3 2 1",
		"word=Deadlock":                 "5 4 3 2 1",
		"word=Dead":                     "",
		"grep=Deadlock class=Mail":      "",
		"grep=Deadlock outcome=failed":  "4 2",
		"grep=Deadlock outcome=retried": "",
		"grep=Deadlock word=Declined":   "4 2",
		"grep=Deadlock word=Later":      "5",
		"grep=Deadlock state=delayed":   "5",
		"grep=Deadlock state=finished":  "3 2 1",
		"grep=Deadlock id=5":            "5",
		"grep=Deadlock id=1":            "1",
		"grep=Deadlock id=6":            "",
		"grep=Deadlock tube=other":      "",
	} {
		for _, limit := range []int{1, 100} {
			if got := c.found(limit, filter); got != want {
				t.Errorf("%s in pages of %d: got %q, want %q", filter, limit, got, want)
			}
		}
	}
	c.expectValues("search-jobs grep=Deadlock outcome=failed", "reason|match", `Declined "an earlier attempt: Deadlock" Declined "an earlier attempt: Deadlock"`)
	c.expectValues("count-jobs default finished grep=Deadlock", "count", "3")
}

func TestAnAttemptIsFoundLongBeforeItsJobsEnd(t *testing.T) {
	c := connect(t, withDefaultHistory(t, history.DefaultRetention), nil)
	const jobs = attemptsPerRead + 100
	for id := 1; id <= jobs; id++ {
		c.putOfClass("Ship")
		c.attempt(id, fmt.Sprintf("retried <%d>", id%2000), "release %d 0 0")
		if id != 7 {
			c.attempt(id, "", "delete %d")
		}
		if id%500 == 0 {
			c.ask("job-history 1") // which has the events written, so that none is dropped
		}
	}
	c.attempt(7, "", "delete %d")
	for filter, want := range map[string]string{"grep=<7>": "7 4007 2007", "grep=<8> up-to-id=5000": "4008 2008 8"} {
		for _, limit := range []int{1, 100} {
			if got := c.found(limit, filter); got != want {
				t.Errorf("%s in pages of %d: got %q, want %q", filter, limit, got, want)
			}
		}
	}
}

func TestClassesAndFailuresCountTheSameReports(t *testing.T) {
	c := connect(t, withHistory(t, tube.Policy{Match: "default", KeepFinished: 60 * tube.Second, MaxAttempts: 2, DeadLetter: "failed"}), nil)
	for range 4 {
		c.putOfClass("Ship")
	}
	c.attempt(1, "", "release %d 0 0")
	c.attempt(1, "retried", "release %d 0 0") // which is its last
	c.attempt(2, "retried", "bury %d 0")
	c.attempt(3, "retried", "delete %d")
	c.attempt(4, "failed", "release %d 0 0")
	c.expectValues("list-failures", "failed|retried", "1 3")
	c.expectValues("describe-tube default", "total-failed|total-retried", "1 3")
	c.expectValues("list-classes default", "failed|retried|unreported", "1 4 1")
}
