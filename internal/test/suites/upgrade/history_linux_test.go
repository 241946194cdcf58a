package upgrade_test

import (
	"strings"
	"testing"
)

func TestTheHistoryOutlastsAnUpgradeAndOneThatFails(t *testing.T) {
	t.Parallel()
	s := start(t, "-b", t.TempDir())
	c := s.Dial()
	c.Expect("delete "+c.Put(0, 0, 60, "before"), "DELETED")
	c.Put(0, 0, 60, "across")
	c.Expect("reserve", "RESERVED 2 6")
	s.upgrade() // while those events are still in a buffer

	const reads = 200
	await := s.signal(upgraded)
	c.Send(strings.Repeat("peek-finished 1\r\n", reads))
	await()
	for range reads {
		expectReply(t, c, "FOUND 1 6", "before")
	}

	// This program passes the checks, and then cannot be run.
	s.putBytes([]byte("#!/bin/sh\n" + `[ "$1" = takeover-version ] && echo 1 && exit; echo ready to take over; chmod -x "$0"`))
	s.signal("execve: permission denied")()
	c.Expect("delete 2", "DELETED")
	if _, events := c.Do("job-history 2"); strings.Count(events, "event: ") != 3 {
		t.Errorf("the events are %s", events)
	}
	c.Expect("peek-finished 1", "FOUND 1 6")
}
