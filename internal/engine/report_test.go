package engine

import (
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/config/access"
	"beanpole/protocol"
	"beanpole/tube"
)

func expectReports(t *testing.T, e *Engine, want tube.Reports) {
	t.Helper()
	if got := e.Queue().Stats().Reports; got != want {
		t.Fatalf("the reports are %+v, want %+v", got, want)
	}
}

// hold gives the client a new job with a time to run of a second.
func (c *client) hold(body string) (id uint64) {
	c.t.Helper()
	id = c.engine.Queue().LastID() + 1
	c.submitPut(body)
	c.expectReplies(fmt.Sprintf("INSERTED %d|", id))
	c.expect(fmt.Sprintf("reserve-job %d|", id), fmt.Sprintf("RESERVED %d %d|%s|", id, len(body), body))
	return id
}

// submitPut asks for the original first, as a host does.
func (c *client) submitPut(body string) {
	cmd := &protocol.Command{Verb: protocol.Put, TTR: 1, Body: []byte(body), ID: c.engine.Original(c.session, []byte(body))}
	c.engine.Apply(Input{Kind: Command, Session: c.session, Command: cmd})
}

func TestEachOfSeveralHeldJobsIsReportedOnce(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	c := connect(t, e, nil)
	c.hold("a")
	c.hold("b")
	for _, id := range []string{"1", "2", "1", "2"} {
		c.expect("report-job "+id+" failed|", "REPORTED|")
	}
	c.expect("bury 1 0|", "BURIED|")
	c.expect("delete 1|", "DELETED|")
	c.expect("report-job 1 failed|", "REPORTED|")
	c.expect("delete 2|", "DELETED|")
	c.expect("report-job 1 failed|", "NOT_FOUND|")
	expectReports(t, e, tube.Reports{Failed: 2})
}

func TestReportsOfJobsThatTimeOutDoNotPileUp(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	c := connect(t, e, nil)
	for range 20 {
		c.expect(fmt.Sprintf("report-job %d retried|", c.hold("a")), "REPORTED|")
		e.Advance(e.Queue().Now()+2*tube.Second, 10)
	}
	c.expect("report-job 20 retried|", "NOT_FOUND|")
	c.expect("reserve-job 20|", "RESERVED 20 1|a|")
	c.expect("report-job 20 retried|", "REPORTED|")
	expectReports(t, e, tube.Reports{Retried: 21})
	if n := len(c.session.told.Reported); n > 3 {
		t.Errorf("the session remembers %d reports", n)
	}
}

func TestAReportOfADeletedJobNeedsTheRightToConsumeIt(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	c := connect(t, e, &access.Permit{Grants: []access.Grant{{Match: "*", Rights: access.Produce | access.Administer}}})
	c.expect("put 0 0 60 1|x|", "INSERTED 1|")
	c.expect("delete 1|", "DELETED|")
	c.expect("report-job 1 failed|", "INTERNAL_ERROR|")
	expectReports(t, e, tube.Reports{})
}

func TestANameIsOneValueInTheListOfConnections(t *testing.T) {
	c := connect(t, New(nil, LatestLevel, 0), nil)
	c.expect("name-connection a%0A- id: 7%1B%FF|", "NAMED|")
	c.engine.Apply(Input{Kind: Command, Session: c.session, Command: &protocol.Command{Verb: protocol.ListConnections}})
	if want := `  name: "a\n- id: 7\x1b\xff"` + "\n"; !strings.Contains(string(c.replies), want) {
		t.Errorf("the list is %s", c.replies)
	}
}

// symfonyJSON returns a message as the JSON serializer writes it, with stamps as class and value.
func symfonyJSON(content string, stamps ...string) string {
	var headers string
	for i := 0; i < len(stamps); i += 2 {
		headers += fmt.Sprintf(`,%q:%q`, `X-Message-Stamp-Symfony\Component\Messenger\Stamp\`+stamps[i], "["+stamps[i+1]+"]")
	}
	return fmt.Sprintf(`{"body":%q,"headers":{"type":"Task"%s}}`, content, headers)
}

func TestACopyReportsOnlyAJobThatItIsSureOf(t *testing.T) {
	retry := []string{"RedeliveryStamp", `{"retryCount":1}`}
	failure := []string{"RedeliveryStamp", `{"retryCount":0}`, "SentToFailureTransportStamp", "{}"}
	withID := func(id string) []string {
		return append([]string{"TransportMessageIdStamp", `{"id":"` + id + `"}`}, failure...)
	}
	for name, test := range map[string]struct {
		held     []string
		byHolder bool
		copy     string
		want     uint64
	}{
		"the only job held":        {[]string{"a"}, true, symfonyJSON("changed", retry...), 1},
		"one of a batch":           {[]string{"a", "b"}, true, symfonyJSON("b", retry...), 2},
		"a new message":            {[]string{"a"}, true, symfonyJSON("a"), 0},
		"a retry by a stranger":    {[]string{"a"}, false, symfonyJSON("a", retry...), 0},
		"a failure, by its body":   {[]string{"a", "b"}, false, symfonyJSON("b", failure...), 2},
		"a failure of one of two":  {[]string{"a", "a"}, false, symfonyJSON("a", failure...), 0},
		"a failure, by its id":     {[]string{"a", "a"}, false, symfonyJSON("a", withID("2")...), 2},
		"the id of a job not held": {[]string{"a"}, true, symfonyJSON("a", withID("9")...), 0},
	} {
		e := New(nil, LatestLevel, 0)
		worker := connect(t, e, nil)
		for _, content := range test.held {
			worker.hold(symfonyJSON(content))
		}
		putter := worker
		if !test.byHolder {
			putter = connect(t, e, nil)
		}
		putter.submitPut(test.copy)
		reported := worker.session.told.Reported
		if _, ok := reported[test.want]; ok != (test.want != 0) || len(reported) > 1 || !ok && len(reported) > 0 {
			t.Errorf("%s: the reported jobs are %v, want %d", name, reported, test.want)
		}
	}
}

func TestAProducersCopyReportsNothing(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	connect(t, e, nil).hold(symfonyJSON("a"))
	failed := symfonyJSON("a", "RedeliveryStamp", `{"retryCount":0}`, "SentToFailureTransportStamp", "{}")
	connect(t, e, &access.Permit{Grants: []access.Grant{{Match: "*", Rights: access.Produce}}}).submitPut(failed)
	expectReports(t, e, tube.Reports{})
	connect(t, e, nil).submitPut(failed)
	expectReports(t, e, tube.Reports{Failed: 1})
}
