package engine

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/protocol"
	"beanpole/tube"
)

type loglessHost struct{ Host }

func (loglessHost) Segment(tube.Receipt) uint64 { return 0 }

// filled returns a client of a tube with bodies of a size. Those with even ids say "even".
func filled(t *testing.T, jobs, size int) *client {
	c := connect(t, New(loglessHost{}, LatestLevel, 0), nil)
	for i := range jobs {
		body := fmt.Appendf(nil, `{"kind":"%s"}`, [...]string{"odd", "even"}[i%2])
		body = append(body, bytes.Repeat([]byte(" "), size-len(body))...)
		c.engine.Apply(Input{Kind: Command, Session: c.session, Command: &protocol.Command{Verb: protocol.Put, TTR: 60, Body: body}})
	}
	c.replies = nil
	return c
}

// step gives the client's command its next Step, for which no body may be lacking.
func (c *client) step() {
	step, _, _ := c.engine.NextStep(c.session, SweepStep)
	step.Session = c.session
	c.engine.Apply(step)
}

// advance takes at most so many steps with the client's command, and returns how many it took.
func (c *client) advance(most int) (steps int) {
	for ; c.session.Busy() && steps < most; steps++ {
		if c.session.Replying() {
			c.engine.ContinueReply(c.session)
		} else {
			c.step()
		}
	}
	return steps
}

func (c *client) finishWith(want string) (steps int) {
	c.t.Helper()
	if steps = c.advance(1e6); !strings.Contains(string(c.replies), want) {
		c.t.Fatalf("got %.300q, want %q", c.replies, want)
	}
	c.replies = nil
	return steps
}

func TestStepsAreBoundedByBytesAndByJobs(t *testing.T) {
	// At this level a sweep makes up for a large body as a search does.
	for _, one := range []struct {
		jobs, size int
		filter     string
		work       int
	}{
		{4000, 1000, "grep=none", 4000 * (jobWork + 1000)},
		{8, 1 << 20, "class=None", 8 << 20},
		{20_000, 20, "origin=none", 20_000 * jobWork},
	} {
		c := filled(t, one.jobs, one.size)
		c.engine.setLevel(SecondLevel)
		for verb, share := range map[string]int{"count-jobs": searchWork, "flush-matching": stepWork} {
			c.expect(verb+" default "+one.filter+"|", "")
			// The last body need not be made up for.
			if steps, want := c.finishWith(" 0"), one.work/share; steps < want-want/one.jobs || steps > want+2 {
				t.Errorf("%s %s took %d steps, want %d", verb, one.filter, steps, want)
			}
		}
	}
}

func TestAStepChangesNoMoreJobsThanTheLogHasRoomFor(t *testing.T) {
	c := filled(t, 100, 20)
	c.expect("flush-matching default grep=even|", "")
	c.advance(2) // the first has no verdicts
	c.engine.Apply(Input{Kind: Step, Session: c.session, Jobs: SweepStep, NoRoom: true})
	c.expectReplies("OUT_OF_MEMORY|")
	if deletes := c.engine.Queue().Stats().Deletes; deletes != SweepStep {
		t.Errorf("%d jobs were deleted", deletes)
	}
}

func TestJobsThatAreTakenOrPutMeanwhileAreLeftAlone(t *testing.T) {
	for command, want := range map[string]string{"count-jobs": "count: 499\nup-to-id: 998\n", "flush-matching": "FLUSHED 499"} {
		c := filled(t, 1000, 1000)
		c.expect(command+" default grep=even|", "")
		c.advance(1)
		worker := connect(t, c.engine, nil)
		worker.expect("put 0 0 60 4|even|", "INSERTED 1001|")
		c.engine.Apply(Input{Kind: Command, Session: worker.session, Command: &protocol.Command{Verb: protocol.ReserveJob, ID: 1000}})
		c.finishWith(want)
	}
}

func TestASearchEndsWithItsClientAndGivesItsMemoryBack(t *testing.T) {
	c := filled(t, 20, 1<<20)
	for _, end := range []Kind{HangUp, Disconnect} {
		c.expect("find-jobs default ready grep=odd|", "")
		if c.advance(1); c.engine.ReplyMemory() <= searchOverhead {
			t.Error("the page is not counted")
		}
		if c.apply(end); end == HangUp {
			c.finishWith("TIMED_OUT")
		}
		if c.session.Busy() || c.engine.ReplyMemory() != 0 {
			t.Errorf("the search goes on, or %d bytes are still counted", c.engine.ReplyMemory())
		}
	}
}

func TestALossOfRightsEndsAFilteredCommand(t *testing.T) {
	permit := func(match string) *access.Permit {
		return &access.Permit{Grants: []access.Grant{{Match: match, Rights: access.Any}}}
	}
	for command, tooLittle := range map[string]string{
		"find-jobs default ready": "other", "flush-matching default": "other", "move-matching default ready dest": "default",
	} {
		c := filled(t, 1000, 1000)
		c.expect(command+" grep=even|", "")
		c.engine.Apply(Input{Kind: SetPermit, Session: c.session, Permit: permit("de*")})
		c.advance(1)
		c.expectReplies("")
		c.engine.Apply(Input{Kind: SetPermit, Session: c.session, Permit: permit(tooLittle)})
		c.advance(1e6)
		c.expectReplies("INTERNAL_ERROR|")
	}
}

func TestAFilteredSweepGoesOnFromASnapshot(t *testing.T) {
	c := filled(t, 100, 20_000)
	c.engine.Advance(10*tube.Second, 0)
	c.expect("put 0 0 60 4|even|", "INSERTED 101|")
	c.expect("flush-matching default grep=even older-than=5|", "")
	c.advance(31)

	var stored bytes.Buffer
	if err := c.engine.Save(&stored, nil); err != nil {
		t.Fatal(err)
	}
	copied := &client{t: t, engine: New(nil, LatestLevel, 0)}
	restored, err := copied.engine.Load(bufio.NewReader(&stored), nil)
	if err != nil {
		t.Fatal(err)
	}
	copied.engine.Install(restored)
	copied.session = restored.Session(c.session.Client())
	copied.session.Attach(copied)
	if copied.engine.Digest() != c.engine.Digest() {
		t.Error("the digests differ")
	}
	copied.engine.Advance(20*tube.Second, 0) // job 101 is old enough now, but was not at the start
	if copied.finishWith("FLUSHED 50") != c.finishWith("FLUSHED 50") {
		t.Error("the copy took other steps")
	}
}

func TestAFlushOfAGroupWaitsForARegrouping(t *testing.T) {
	c := filled(t, 20_000, 20)
	c.engine.SetRules(rules.Set{Policies: []tube.Policy{{Match: "*", GroupBy: []string{"kind"}}}}, 0)
	c.expect("flush-matching default group=even|", "")
	c.advance(5000)
	c.engine.Advance(tube.Second, 100_000)
	if c.advance(10); !c.engine.StepWaits(c.session) {
		t.Error("the flush does not wait for the keys")
	}
	for c.engine.MayLackKeys() {
		ids, _ := c.engine.Keyless(1 << 20)
		batch, _ := c.engine.ReadKeys(ids)
		c.engine.SetKeys(batch)
	}
	c.finishWith("FLUSHED 10000")
}
