package engine

import (
	"testing"

	"beanpole/internal/config/access"
	"beanpole/tube"
)

func (c *client) apply(kind Kind) { c.engine.Apply(Input{Kind: kind, Session: c.session}) }

func TestASuspendedSessionGetsNoJobAndDoesAllElse(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	// A permit makes the guards run, and they must not take a suspension for a want of rights.
	c := connect(t, e, &access.Permit{Grants: []access.Grant{{Match: "*", Rights: access.Any}}})
	c.expect("put 0 0 60 1|a|", "INSERTED 1|")
	c.expect("reserve|", "RESERVED 1 1|a|")

	before := e.Digest()
	if c.apply(Suspend); e.Digest() == before {
		t.Error("the digest does not show the suspension")
	}
	c.expect("put 0 0 60 1|b|", "INSERTED 2|")
	c.expect("reserve-with-timeout 0|", "TIMED_OUT|")
	c.expect("reserve-job 2|", "NOT_FOUND|")
	c.expect("reserve-with-timeout 5|", "")
	e.Advance(6*tube.Second, 10)
	c.expectReplies("TIMED_OUT|")
	c.expect("touch 1|", "TOUCHED|")
	if held := c.session.Held(); held != 1 {
		t.Errorf("it holds %d jobs, want 1", held)
	}
	c.expect("delete 1|", "DELETED|")
	c.expect("reserve|", "")

	c.apply(Resume)
	c.expectReplies("RESERVED 2 1|b|")
}

func TestAJobPassesOverASuspendedWaiter(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	first, second := connect(t, e, nil), connect(t, e, nil)
	first.expect("reserve|", "")
	second.expect("reserve|", "")
	first.apply(Suspend)
	connect(t, e, nil).expect("put 0 0 60 1|a|", "INSERTED 1|")
	first.expectReplies("")
	second.expectReplies("RESERVED 1 1|a|")
}
