package replica

import (
	"bytes"
	"errors"
	"testing"

	"beanpole/internal/engine"
	"beanpole/protocol"
)

func (l *leader) input(in engine.Input) {
	l.t.Helper()
	in.Session = l.session
	l.Submit(in)
	l.settle()
}

// postponed returns a leader whose client has reserved a job, as if its body were on a disk.
func postponed(t *testing.T, reserve protocol.Command) *leader {
	l := newLeader(t, nil, int(engine.LatestLevel))
	l.expect(protocol.Command{Verb: protocol.Put, TTR: 600, Body: []byte("a")}, "INSERTED 1")
	l.engine.Bodies().Remove(1)
	l.expect(reserve, "")
	l.input(engine.Input{Kind: engine.Postpone, Reply: new(l.session.Awaiting())})
	l.engine.Bodies().Add(1, []byte("a"), 0)
	if l.session.Unconfirmed() != 1 {
		t.Fatal("the reservation is not postponed")
	}
	return l
}

func TestAReplyThatAwaitsItsBodyEndsThroughTheLog(t *testing.T) {
	for _, reserve := range []protocol.Command{{Verb: protocol.Reserve}, {Verb: protocol.ReserveJob, ID: 1}} {
		for _, end := range []struct {
			input        engine.Input
			reply, after string
		}{
			{engine.Input{Kind: engine.Step}, "RESERVED 1 1\r\na\r\n", "TOUCHED"},
			{engine.Input{Kind: engine.GiveUp, Command: &protocol.Command{Fault: protocol.TimedOut}}, "TIMED_OUT\r\n", "NOT_FOUND"},
		} {
			l := postponed(t, reserve)
			if l.input(end.input); string(l.replies) != end.reply {
				t.Errorf("%s got %q, want %q", reserve.Verb, l.replies, end.reply)
			}
			l.replies = nil
			l.expect(protocol.Command{Verb: protocol.Touch, ID: 1}, end.after)
		}
	}
}

func TestASnapshotKeepsAPostponedReservation(t *testing.T) {
	for _, reserve := range []protocol.Command{{Verb: protocol.Reserve}, {Verb: protocol.ReserveJob, ID: 1}} {
		l, copied := postponed(t, reserve), newLeader(t, nil)
		var stored bytes.Buffer
		write, err := l.Machine().Snapshot()
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(write(&stored), copied.Machine().Restore(&stored)); err != nil {
			t.Fatal(err)
		}
		if copied.Digest() != l.Digest() {
			t.Errorf("after %s the copy differs", reserve.Verb)
		}
	}
}
