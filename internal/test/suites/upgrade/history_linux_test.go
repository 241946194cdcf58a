package upgrade_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestTheHistoryOutlastsAnUpgradeAndOneThatFails(t *testing.T) {
	t.Parallel()
	s := start(t, "-b", t.TempDir())
	c := s.Dial()
	c.Expect("delete "+c.Put(0, 0, 60, "before"), "DELETED")
	c.Put(0, 0, 60, "across")
	c.Expect("reserve", "RESERVED 2 6")

	const reads = 200
	await := s.signal(upgraded)
	c.Send(strings.Repeat("peek-finished 1\r\n", reads))
	await()
	for range reads {
		expectReply(t, c, "FOUND 1 6", "before")
	}

	// This program passes the checks, and is gone when it is to be run.
	s.putBytes([]byte("#!/bin/sh\nif [ \"$1\" = takeover-version ]; then exec " + testbed.Binary(t) + " \"$@\"; fi\nrm $0\nexec " + testbed.Binary(t) + " \"$@\""))
	s.signal(declined)()
	c.Expect("delete 2", "DELETED")
	if _, events := c.Do("job-history 2"); strings.Count(events, "event: ") != 3 {
		t.Errorf("the events are %s", events)
	}
	c.Expect("peek-finished 1", "FOUND 1 6")
}
