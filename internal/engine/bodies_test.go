package engine

import (
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/config/rules"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// A disk has the bodies of an engine that keeps none in memory. A job without one is lost.
type disk struct {
	engine *Engine
	bodies map[uint64]string
}

func (*disk) Locate(tube.Receipt) bodies.Place { return bodies.Place{} }
func (*disk) Name(uint64) string               { return "log" }

func (d *disk) Read(reads []*bodies.Read) {
	for _, r := range reads {
		if body, ok := d.bodies[r.ID]; ok {
			r.Body = []byte(body)
		} else {
			r.Err = bodies.ErrLost
		}
	}
}

// onDisk returns a client of an engine that has put some jobs, and has their bodies only on a disk.
func onDisk(t *testing.T, policy tube.Policy, jobs ...string) (*client, *disk) {
	d := &disk{withHistory(t, policy), map[uint64]string{}}
	d.engine.bodies.SetLimit(1)
	d.engine.bodies.Attach(d.engine.scheduler, bodies.Config{Disk: d, Background: func(run func()) { run() }})
	c := connect(t, d.engine, nil)
	for i, body := range jobs {
		c.expect(fmt.Sprintf("put 0 0 10 %d|%s|", len(body), body), fmt.Sprintf("INSERTED %d|", i+1))
		d.bodies[uint64(i+1)] = body
	}
	return c, d
}

func (d *disk) work() {
	d.engine.bodies.Start(0)
	d.engine.bodies.Deliver(0)
}

func (d *disk) fetch(ids ...uint64) *bodies.Fetch {
	f := d.engine.bodies.Fetch(bodies.ForInspect, ids, nil)
	d.work()
	return f
}

func (c *client) expectAwaiting(want Awaited) {
	c.t.Helper()
	if got := c.session.Awaiting(); got != want || !c.session.Busy() {
		c.t.Fatalf("it awaits %+v, want %+v", got, want)
	}
}

// postpone gives a command that reserves job 1, and whose reply must wait.
func (c *client) postpone(command string, verb protocol.Verb) {
	c.t.Helper()
	c.expect(command, "")
	c.expectAwaiting(Awaited{1, verb})
	c.engine.Apply(Input{Kind: Postpone, Session: c.session, Reply: new(c.session.Awaiting())})
}

func (c *client) expectJob(state tube.State, attempts uint16) {
	c.t.Helper()
	if job := c.engine.scheduler.Describe(1); job.State != state || job.Attempts != attempts {
		c.t.Fatalf("the job is %v after %d attempts, want %v after %d", job.State, job.Attempts, state, attempts)
	}
}

var (
	oneAttempt = tube.Policy{Match: "*", MaxAttempts: 1}
	reserves   = map[string]protocol.Verb{"reserve|": protocol.Reserve, "reserve-job 1|": protocol.ReserveJob}
)

func TestOnlyTheReplyToAReserveAwaitsItsBody(t *testing.T) {
	for command, verb := range reserves {
		c, d := onDisk(t, oneAttempt, "first")
		c.postpone(command, verb)
		connect(t, c.engine, nil).expect("reserve-with-timeout 0|", "TIMED_OUT|")
		c.engine.Advance(10*tube.Second, 9)
		d.fetch(1)
		c.step()
		c.expectReplies("RESERVED 1 5|first|")
		c.engine.Advance(19*tube.Second, 9) // its time to run began with the reply
		c.expectJob(tube.Reserved, 1)
	}
}

func TestAReservationThatEndsBeforeItsReplyIsMadeAgain(t *testing.T) {
	for command, verb := range reserves {
		c, d := onDisk(t, oneAttempt, "first")
		c.postpone(command, verb)
		c.engine.Advance(60*tube.Second, 9)
		c.expectJob(tube.Ready, 0)
		d.fetch(1)
		c.step()
		c.expectReplies("RESERVED 1 5|first|")
		c.expectJob(tube.Reserved, 1)
	}
}

func TestAReplyThatIsNeverSentCostsNoAttempt(t *testing.T) {
	for want, end := range map[string]Input{
		"":           {Kind: Disconnect},
		"TIMED_OUT|": {Kind: GiveUp, Command: &protocol.Command{Fault: protocol.TimedOut}},
	} {
		c, _ := onDisk(t, oneAttempt, "first")
		c.postpone("reserve|", protocol.Reserve)
		end.Session = c.session
		c.engine.Apply(end)
		c.expectReplies(want)
		if c.expectJob(tube.Ready, 0); c.session.Busy() {
			t.Error("the session is still busy")
		}
	}
}

func TestAReserveGoesOnPastAJobThatIsSetAside(t *testing.T) {
	for command, want := range map[Kind]string{Resume: "", HangUp: "TIMED_OUT|"} {
		c, _ := onDisk(t, oneAttempt, "first")
		c.postpone("reserve|", protocol.Reserve)
		c.apply(command)
		c.engine.SetAside(1)
		c.step()
		c.expectReplies(want)
		if c.expectJob(tube.Buried, 0); c.session.Waiting() != (want == "") {
			t.Errorf("it waits: %t", c.session.Waiting())
		}
	}
}

func TestAPeekAwaitsItsBody(t *testing.T) {
	for want, meanwhile := range map[string]func(*disk){
		"FOUND 1 5|first|": func(*disk) {},
		"INTERNAL_ERROR|":  func(d *disk) { clear(d.bodies) },
		"NOT_FOUND|":       func(d *disk) { connect(t, d.engine, nil).expect("delete 1|", "DELETED|") },
	} {
		c, d := onDisk(t, oneAttempt, "first")
		c.expect("peek-ready|", "")
		c.expectAwaiting(Awaited{1, protocol.Peek})
		meanwhile(d)
		d.fetch(1)
		c.engine.ContinueReply(c.session)
		c.expectReplies(want)
	}
}

func TestAWakeUpIsConfirmedOnlyWhereAttemptsCount(t *testing.T) {
	for _, one := range []struct {
		level     Level
		policy    tube.Policy
		postponed bool
	}{{FirstLevel, oneAttempt, false}, {SecondLevel, oneAttempt, true}, {LatestLevel, tube.Policy{Match: "*", Concurrency: 1}, false}} {
		e := New(nil, one.level, 0)
		e.ConfirmWakeUps()
		e.SetRules(rules.Set{Policies: []tube.Policy{one.policy}}, 0)
		worker := connect(t, e, nil)
		worker.expect("reserve|", "")
		connect(t, e, nil).expect("put 0 0 10 1|x|", "INSERTED 1|")
		if one.postponed {
			worker.expectReplies("")
			worker.step()
		}
		worker.expectReplies("RESERVED 1 1|x|")
	}
}

func TestAFilteredSweepIsTheSameInACopyWithoutBodies(t *testing.T) {
	const jobs = 300
	var texts []string
	for i := range jobs {
		texts = append(texts, []string{"keep", "drop", "keep"}[i%3]+strings.Repeat(".", 90))
	}
	own, d := onDisk(t, oneAttempt, texts...)
	other, _ := onDisk(t, oneAttempt, texts...)
	copies, fetches := []*client{own, other}, 0
	for _, c := range copies {
		c.expect("flush-matching default grep=drop|", "")
	}
	for steps := 0; own.session.NeedsStep() && steps < 10*jobs; steps++ {
		step, _, wanted := own.engine.NextStep(own.session, 2*SweepStep)
		if len(wanted) > 0 {
			f := d.fetch(wanted[:min(len(wanted), 20)]...)
			step, _, _ = own.engine.NextStep(own.session, 2*SweepStep)
			f.Release()
			fetches++
		}
		for _, c := range copies {
			step.Session = c.session
			c.engine.Apply(step)
		}
		if own.engine.Digest() != other.engine.Digest() {
			t.Fatalf("the copies differ after step %d", steps)
		}
	}
	for _, c := range copies {
		c.expectReplies("FLUSHED 100|")
	}
	if own.engine.scheduler.Describe(1) == nil || own.engine.scheduler.Describe(2) != nil || fetches < jobs/20 {
		t.Errorf("the wrong jobs have gone, or it took only %d fetches", fetches)
	}
}

func TestAStepHasVerdictsForABoundedNumberOfBytes(t *testing.T) {
	c := filled(t, 100, 1000)
	c.expect("flush-matching default grep=none|", "")
	c.step()
	step, bytes, _ := c.engine.NextStep(c.session, SweepStep)
	if n := len(step.Verdicts.Skipped); n != 8 || bytes != n*(jobWork+1000) {
		t.Errorf("it has %d verdicts from %d bytes", n, bytes)
	}
}

func TestTheHistoryGetsABodyThatWasNotInMemory(t *testing.T) {
	c, d := onDisk(t, tube.Policy{Match: "*", KeepFinished: 600 * tube.Second, ExpireAfter: 60 * tube.Second}, "deleted", "lost", "expired")
	delete(d.bodies, 2)
	c.expect("delete 1|", "DELETED|")
	c.expect("delete 2|", "DELETED|")
	c.engine.Advance(100*tube.Second, 9)
	d.work()
	c.expectValues("peek-finished 1", "", "FOUND 1 7 deleted")
	c.expectValues("describe-finished 2", "body-kept|event", "false delete")
	c.expectValues("peek-finished 3", "", "FOUND 3 7 expired")
	c.expectValues("job-history 3", "event", "put expire")
}

func TestByDefaultNoFlushWaitsForTheHistorysBodies(t *testing.T) {
	const jobs = 3 * maxLateByDefault
	d := &disk{withDefaultHistory(t, history.DefaultRetention), map[uint64]string{}}
	d.engine.bodies.SetLimit(1)
	d.engine.bodies.Attach(d.engine.scheduler, bodies.Config{Disk: d, Background: func(run func()) { run() }})
	c := connect(t, d.engine, nil)
	for range jobs {
		c.ask("put 0 0 10 1\r\nx")
	}
	c.expect("flush-tube default|", "")
	d.engine.Apply(Input{Kind: Step, Session: c.session, Jobs: 2 * jobs})
	c.expectReplies(fmt.Sprintf("FLUSHED %d|", jobs))
	if asked, _ := d.engine.bodies.Rescues(); asked != maxLateByDefault {
		t.Errorf("%d bodies are read", asked)
	}
	d.engine.RecordLateEvents() // as at a stop
	d.work()
	c.expectValues("count-jobs default finished", "count", fmt.Sprint(jobs))
}

func TestTheHistoryKeepsAnEmptyBody(t *testing.T) {
	c := connect(t, withHistory(t, tube.Policy{Match: "*", KeepFinished: tube.Second}), nil)
	c.expect("put 0 0 10 0||", "INSERTED 1|")
	c.expect("delete 1|", "DELETED|")
	c.expectValues("peek-finished 1", "", "FOUND 1 0")
}

func TestAtTheSecondLevelKeysNeedNoInput(t *testing.T) {
	c := connect(t, New(nil, SecondLevel, 0), nil)
	c.expect(`put 0 0 10 7|{"k":1}|`, "INSERTED 1|")
	c.engine.SetRules(rules.Set{Policies: []tube.Policy{{Match: "*", UniqueBy: "k", GroupBy: []string{"k"}}}}, 0)
	c.expect(`put 0 0 10 8|{"k": 1}|`, "INSERTED 1|")
	c.expect("reserve-with-timeout 0|", `RESERVED 1 7|{"k":1}|`)
}

func TestAPutToAKnownGroupDoesNotAllocate(t *testing.T) {
	c := connect(t, New(nil, LatestLevel, 0), nil)
	c.engine.SetRules(rules.Set{Policies: []tube.Policy{{Match: "*", GroupBy: []string{"k"}}}}, 0)
	cmd := &protocol.Command{Verb: protocol.Put, TTR: 60, Body: []byte(`{"k":"tenant"}`)}
	if n := testing.AllocsPerRun(1000, func() {
		c.engine.Apply(Input{Kind: Command, Session: c.session, Command: cmd})
		c.replies = c.replies[:0]
	}); n != 0 {
		t.Errorf("it allocates %v times", n)
	}
}
