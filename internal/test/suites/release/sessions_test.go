//go:build unix

package release_test

import (
	"strconv"
	"testing"

	"beanpole/internal/test/testbed"
)

// sessions are clients of one node that are in the middle of their work. Each node
// answers from its own copy of the queue, so another node shows by its answers
// whether a snapshot has told it all about them.
type sessions struct {
	holder  *testbed.Client // has reserved a job
	waiter  *testbed.Client // is blocked in a reserve
	refused *testbed.Client // uses a tube to which it may not put

	held, twin string // the ids of the reserved job, and of one that holds a unique key
}

func openSessions(t *testing.T, n *testbed.Server) *sessions {
	t.Helper()
	s := &sessions{holder: n.Dial(), waiter: n.Dial(), refused: n.Dial()}
	s.holder.Expect("use app.held", "USING app.held")
	s.held = s.holder.Put(3, 0, forever, "held")
	expectReserved(t, s.holder, "reserve-job "+s.held, "held")
	s.twin = s.holder.Put(4, forever, 60, `{"order":{"id":1},"copy":1}`)
	s.holder.Expect("pause-tube app.held "+strconv.Itoa(forever), "PAUSED")

	s.waiter.Expect("watch app.awaited", "WATCHING 2")
	s.waiter.Expect("ignore default", "WATCHING 1")
	s.waiter.Send("reserve\r\n")
	awaitStat(t, s.holder, "stats-tube app.awaited", "current-waiting", "1")

	s.refused.Expect("use secret", "USING secret")
	return s
}

// finish lets each client go on, and requires that a new client of a node or server sees the same effects.
func (s *sessions) finish(t *testing.T, other *testbed.Server) {
	t.Helper()
	observer := other.Dial()
	expectAgreement := func(command string, keys ...string) {
		t.Helper()
		own, want := s.holder.Stats(command), map[string]string{}
		for _, key := range keys {
			if want[key] = own[key]; own[key] == "" {
				t.Fatalf("%s has no %s", command, key)
			}
		}
		expectStats(t, observer, command, want)
	}
	expectAgreement("describe-job "+s.held, "tube", "state", "pri", "ttr", "reserves", "attempts", "holder")
	expectAgreement("describe-job "+s.twin, "tube", "state", "pri", "delay", "ttr", "size")
	expectAgreement("describe-tube app.held", "pause", "total-jobs", "current-using", "policy-dead_letter", "policy-unique_by")
	expectAgreement("stats", "cmd-pause-tube")

	s.refused.Expect(testbed.PutCommand(0, 0, 60, "denied"), "INTERNAL_ERROR")
	expectStats(t, observer, "stats-tube secret", map[string]string{"current-using": "1", "total-jobs": "0"})

	observer.Expect("use app.held", "USING app.held")
	observer.Expect(testbed.PutCommand(4, 0, 60, `{"order":{"id":1},"copy":2}`), "INSERTED "+s.twin)

	s.holder.Expect("release "+s.held+" 5 0", "RELEASED")
	expectStats(t, observer, "describe-job "+s.held, map[string]string{"tube": "app.failed", "state": "ready", "origin": "app.held"})

	observer.Expect("use app.awaited", "USING app.awaited")
	awaited := observer.Put(0, 0, forever, "awaited")
	if line, _ := s.waiter.Reply(); line != "RESERVED "+awaited+" 7" {
		t.Fatalf("the waiting worker got %q", line)
	}
	expectAgreement("describe-job "+awaited, "state", "holder")
	s.waiter.Expect("delete "+awaited, "DELETED")
	observer.Expect("peek "+awaited, "NOT_FOUND")

	observer.Expect("delete "+s.held, "DELETED")
	observer.Expect("delete "+s.twin, "DELETED")
	for _, c := range []*testbed.Client{s.holder, s.waiter, s.refused, observer} {
		check(t, c.Close())
	}
}
