package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A smallHost has room for a list of this many bytes.
type smallHost struct {
	Host
	room int64
}

func (h *smallHost) RoomForList() (int64, bool) { return h.room, true }

func TestALongListOfTubesIsSentInSteps(t *testing.T) {
	host := &smallHost{room: 1 << 20}
	c := connect(t, New(host, LatestLevel, 0), nil)
	var want strings.Builder
	want.WriteString("---\n- default\n")
	for i := range 3 * listStep {
		c.expect(fmt.Sprintf("watch t%d|", i), fmt.Sprintf("WATCHING %d|", i+2))
		fmt.Fprintf(&want, "- t%d\n", i)
	}
	finish := func() (steps int) {
		for ; c.session.Replying(); steps++ {
			c.engine.ContinueReply(c.session)
		}
		return steps
	}

	c.expect("list-tubes|", "")
	if c.engine.ReplyMemory() == 0 || finish() < 6 {
		t.Error("the names were not counted, or not gathered and sent in steps")
	}
	c.expectReplies(fmt.Sprintf("OK %d|%s|", want.Len(), &want))

	host.room = int64(want.Len() - 1)
	c.expect("list-tubes|", "")
	finish()
	c.expectReplies("OUT_OF_MEMORY|")

	c.expect("list-tubes|", "")
	c.engine.Apply(Input{Kind: Disconnect, Session: c.session})
	if left := c.engine.ReplyMemory(); left != 0 {
		t.Errorf("%d bytes are still counted", left)
	}
}

func TestSessionsStayInOrderAsTheyComeAndGo(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	for i := range 100 {
		if c := connect(t, e, nil); i%10 != 0 {
			e.Apply(Input{Kind: Disconnect, Session: c.session})
		}
	}
	var got []uint64
	for s := range e.sessions.after(61) {
		got = append(got, s.Client())
	}
	if !slices.Equal(got, []uint64{71, 81, 91}) || len(e.sessions.clients) > 20 {
		t.Errorf("got %v, out of %d ids", got, len(e.sessions.clients))
	}
}

func TestOnlyAsManyPutsAsJobsAreHeldCountAsRetries(t *testing.T) {
	c := connect(t, New(nil, LatestLevel, 0), nil)
	for _, step := range []struct {
		command, reply string
		retries        bool
	}{
		{"put 0 0 9 0||", "INSERTED 1|", false},
		{"reserve|", "RESERVED 1 0||", true},
		{"use other|", "USING other|", true},
		{"use default|", "USING default|", true},
		{"put 0 0 9 0||", "INSERTED 2|", false},
		{"delete 1|", "DELETED|", false},
		{"reserve-job 2|", "RESERVED 2 0||", true},
	} {
		if c.expect(step.command, step.reply); c.session.IsWorkersPut(WhenFull, 0) != step.retries || c.session.IsWorkersPut(WhenFull, 1) {
			t.Errorf("after %q, IsWorkersPut is not %t", step.command, step.retries)
		}
	}
}
