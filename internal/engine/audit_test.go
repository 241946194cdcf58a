package engine

import (
	"bufio"
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/protocol"
	"beanpole/tube"
)

// A quietHost has only a drain mode.
type quietHost struct{ draining bool }

func (*quietHost) Clock() (now, skew tube.Time)             { return 0, 0 }
func (*quietHost) Process() Process                         { return Process{} }
func (*quietHost) Segment(tube.Receipt) uint64              { return 0 }
func (*quietHost) RoomForList() (bytes int64, limited bool) { return 0, false }
func (h *quietHost) SetDraining(on bool)                    { h.draining = on }

// An audited is an engine with a job in each state in the tube a, and what it has audited.
// Job 1 is a dead letter from b, 2 is buried, 3 reserved, 4 delayed and 5 ready.
type audited struct {
	*Engine
	host    quietHost
	changes []Change
}

func newAudited(t *testing.T) *audited {
	a := &audited{}
	a.Engine = New(&a.host, LatestLevel, 0)
	a.SetAuditor(func(_ access.Peer, c Change) { a.changes = append(a.changes, c) })
	a.SetRules(rules.Set{Policies: []tube.Policy{{Match: "b", MaxAttempts: 1, DeadLetter: "a"}}}, 0)
	connect(t, a.Engine, nil).give("use b|put 0 0 60 1|x|reserve-job 1|release 1 0 0|use a|put 0 0 60 1|x|reserve-job 2|bury 2 0|" +
		"put 0 0 60 1|x|reserve-job 3|put 0 99 60 1|x|put 0 0 60 1|x|")
	a.want(t)
	return a
}

// want compares the changes since its last call.
func (a *audited) want(t *testing.T, want ...Change) {
	t.Helper()
	if !reflect.DeepEqual(a.changes, want) {
		t.Errorf("audited %+v, want %+v", a.changes, want)
	}
	a.changes = nil
}

// state has all that a command could change, beside its own session.
func (a *audited) state() string {
	state := fmt.Sprintln(a.host.draining, a.clusterDrains, a.scheduler.GroupPauseCount())
	for _, job := range a.scheduler.Scan(0) {
		state += fmt.Sprintf("%+v\n", *job)
	}
	stats, _ := a.scheduler.TubeStats("a")
	return state + stats.Gate.String()
}

// give runs commands to their ends, and drops the replies. Lines end with |.
func (c *client) give(commands string) {
	c.t.Helper()
	parser, cmd := protocol.Parser{MaxJobSize: 100}, new(protocol.Command)
	for in := []byte(strings.ReplaceAll(commands, "|", protocol.CRLF)); len(in) > 0; {
		n, ok := parser.Next(in, cmd)
		if !ok || cmd.Fault != "" {
			c.t.Fatalf("%q is no command", in)
		}
		in = in[n:]
		c.engine.Apply(Input{Kind: Command, Session: c.session, Command: cmd})
		for c.session.NeedsStep() {
			c.step()
		}
		for c.session.Replying() {
			c.engine.ContinueReply(c.session)
		}
	}
	c.replies = nil
}

func permitTo(rights access.Rights, match string) *access.Permit {
	return &access.Permit{Grants: []access.Grant{{Match: match, Rights: rights}}}
}

// everyUse gives a verb, under a permit, with each job and each state. It makes no use of
// the grammar, so a new verb needs nothing here. It reports whether any use changed anything.
func everyUse(t *testing.T, verb protocol.Verb, permit *access.Permit, check func(a *audited, changed bool)) (ever bool) {
	for i, state := range []string{"ready", "buried", "reserved", "delayed", "ready"} {
		a := newAudited(t)
		c := connect(t, a.Engine, permit)
		c.give("use a|watch a|")
		if verb == protocol.PauseGroup {
			a.scheduler.SetPolicies([]tube.Policy{{Match: "a", GroupBy: []string{"k"}}})
		}
		before := a.state()
		a.Apply(Input{Kind: Command, Session: c.session, Command: &protocol.Command{
			Verb: verb, ID: uint64(i + 1), Seconds: 9, TTR: 9, Count: 9, On: true, State: state,
			Tube: []byte("a"), To: []byte("c"), Group: []byte("g"), Body: []byte("x"), Filter: []byte("grep=x"),
		}})
		for c.session.NeedsStep() {
			c.step()
		}
		for c.session.Replying() {
			a.ContinueReply(c.session)
		}
		changed := a.state() != before
		// A run of imports is audited when another command ends it.
		a.Apply(Input{Kind: Command, Session: c.session, Command: &protocol.Command{Verb: protocol.ListTubeUsed}})
		check(a, changed)
		ever = ever || changed
	}
	return ever
}

// handledVerbs yields those that the engine carries out.
func handledVerbs(yield func(protocol.Verb) bool) {
	for verb := range protocol.Verbs() {
		if Knows(uint64(verb)) && !yield(verb) {
			return
		}
	}
}

func TestAnObserverChangesNothing(t *testing.T) {
	for verb := range handledVerbs {
		// An older node does not know the right, and runs all commands but those that only read.
		// To such a node, a peek only reads: it is noted from the third level on.
		isPeek := verb == protocol.Peek || verb == protocol.PeekReady || verb == protocol.PeekDelayed || verb == protocol.PeekBuried
		if row := table[verb]; row.guard.rights&access.Observe != 0 && row.effect != Reads && !isPeek {
			t.Errorf("%v is open to observers, and its effect is not Reads", verb)
		}
		everyUse(t, verb, permitTo(access.Observe, "*"), func(a *audited, changed bool) {
			if changed || len(a.changes) > 0 {
				t.Errorf("an observer's %v has changed something, or was audited: %+v", verb, a.changes)
			}
		})
	}
}

func TestEveryChangeByAnAdministratorIsAuditedOnce(t *testing.T) {
	for verb := range handledVerbs {
		if verb == protocol.Backup {
			continue // see TestABackupIsAuditedAndChangesNothing
		}
		changes := everyUse(t, verb, permitTo(access.Administer, "*"), func(a *audited, changed bool) {
			if changed && len(a.changes) != 1 || !changed && len(a.changes) > 0 && a.changes[0].Count > 0 {
				t.Errorf("%v has changed something: %t, and was audited as %+v", verb, changed, a.changes)
			}
		})
		if !changes && table[verb].guard.rights == access.Administer {
			t.Errorf("%v is for administrators alone, and changed nothing: if it only reads, let observers give it", verb)
		}
	}
}

// A backup only reads, but it takes every job away, and has the server hold changes for it.
func TestABackupIsAuditedAndChangesNothing(t *testing.T) {
	everyUse(t, protocol.Backup, permitTo(access.Administer, "*"), func(a *audited, changed bool) {
		if changed || len(a.changes) != 1 {
			t.Errorf("it has changed something: %t, and was audited as %+v", changed, a.changes)
		}
	})
}

func TestWhatAChangeSays(t *testing.T) {
	for command, want := range map[string]Change{
		"flush-tube a":                     {Verb: protocol.FlushTube, Tube: "a", Count: 4},
		"use a|kick 5":                     {Verb: protocol.Kick, Tube: "a", Count: 1},
		"kick-job 4":                       {Verb: protocol.KickJob, Tube: "a", Job: 4, Count: 1},
		"delete 5":                         {Verb: protocol.Delete, Tube: "a", Job: 5, Count: 1},
		"move-job 5 c":                     {Verb: protocol.MoveJob, Tube: "a", To: "c", Job: 5, Count: 1},
		"move-jobs a ready c":              {Verb: protocol.MoveJobs, Tube: "a", To: "c", State: "ready", Count: 2},
		"return-job 1":                     {Verb: protocol.ReturnJob, Tube: "a", To: "b", Job: 1, Count: 1},
		"return-jobs a":                    {Verb: protocol.ReturnJobs, Tube: "a", Count: 1},
		"pause-tube a 7":                   {Verb: protocol.PauseTube, Tube: "a", Seconds: 7},
		"drain on":                         {Verb: protocol.Drain, On: true},
		"flush-matching a grep=x origin=b": {Verb: protocol.FlushMatching, Tube: "a", Filters: []string{"grep", "origin"}, Count: 1},
	} {
		a := newAudited(t)
		connect(t, a.Engine, nil).give(command + "|")
		a.want(t, want)
	}
}

func TestRefusalsAndApplicationsAreNotAudited(t *testing.T) {
	a := newAudited(t)
	connect(t, a.Engine, nil).give("flush-tube none|kick-job 5|delete 3|delete 99|kick-jobs a ready 1|flush-matching a colour=red|count-jobs a|")
	connect(t, a.Engine, permitTo(access.Administer, "b")).give("flush-tube a|drain on|")
	a.maxTubes = 0
	connect(t, a.Engine, nil).give("move-job 5 new|")
	// A worker that was too slow no longer holds its job, and a producer never has.
	connect(t, a.Engine, nil).give("reserve-job 5|release 5 0 0|delete 5|")
	connect(t, a.Engine, permitTo(access.Produce|access.Consume, "*")).give("put 0 0 60 1|x|delete 6|")
	if a.want(t); a.scheduler.Describe(5) != nil || a.scheduler.Describe(6) != nil {
		t.Error("the jobs were not deleted")
	}

	// To put a job first is no way for an administrator to go unnoticed.
	connect(t, a.Engine, permitTo(access.Produce|access.Administer, "*")).give("put 0 0 60 1|x|reserve-job 4|delete 4|")
	a.want(t, Change{Verb: protocol.Delete, Tube: "a", Job: 4, Count: 1})
}

func TestASweepThatEndsEarlyIsAudited(t *testing.T) {
	apply := func(in Input) func(*audited, *Session) {
		return func(a *audited, s *Session) { in.Session = s; a.Apply(in) }
	}
	for reason, end := range map[string]func(*audited, *Session){
		"OUT_OF_MEMORY":  apply(Input{Kind: Step, Jobs: SweepStep, NoRoom: true}),
		"INTERNAL_ERROR": apply(Input{Kind: SetPermit, Permit: &access.Permit{}}),
		"disconnected":   func(a *audited, s *Session) { s.Detach(); a.Apply(Input{Kind: Disconnect, Session: s}) },
		"interrupted":    func(a *audited, _ *Session) { a.AuditUnfinished() },
	} {
		a := newAudited(t)
		c := connect(t, a.Engine, nil)
		c.give(strings.Repeat("put 0 0 60 1|x|", 3*SweepStep))
		c.expect("flush-matching default ready grep=x|", "")
		c.advance(2) // the first has no verdicts
		a.want(t)
		end(a, c.session)
		a.want(t, Change{Verb: protocol.FlushMatching, Tube: "default", State: "ready", Filters: []string{"grep"}, Count: SweepStep, Incomplete: reason})
	}
}

func TestASweepIsAuditedByTheProgramThatTakesItOver(t *testing.T) {
	old, next := newAudited(t), newAudited(t)
	c := connect(t, old.Engine, nil)
	c.expect("flush-tube a|", "")
	var saved bytes.Buffer
	if err := old.Save(&saved, nil); err != nil {
		t.Fatal(err)
	}
	restored, err := next.Load(bufio.NewReader(&saved), nil)
	if err != nil {
		t.Fatal(err)
	}
	next.Install(restored)
	next.Apply(Input{Kind: Step, Session: restored.Session(c.session.Client()), Jobs: 99})
	old.want(t)
	next.want(t, Change{Verb: protocol.FlushTube, Tube: "a", Count: 4})
}

func TestAnObserverSeesOnlyItsTubesConnections(t *testing.T) {
	a := newAudited(t)
	for range censusWork {
		connect(t, a.Engine, nil).give("use secret|")
	}
	connect(t, a.Engine, nil).give("use secret|put 0 0 60 1|x|reserve-job 6|reserve-job 5|watch secret|watch a|")
	observer := connect(t, a.Engine, permitTo(access.Observe, "a"))
	observer.expect("list-connections|", "") // it takes more than one step
	if a.ReplyMemory() == 0 {
		t.Error("the page so far is not charged")
	}
	for observer.session.Replying() {
		a.ContinueReply(observer.session)
	}
	got := string(observer.replies)
	if strings.Count(got, "address:") != 2 || strings.Contains(got, "secret") || strings.Contains(got, "default") ||
		!strings.Contains(got, "reserved: 1\n  jobs: [5]\n") || a.ReplyMemory() != 0 {
		t.Errorf("%d bytes are still charged, and the observer got %s", a.ReplyMemory(), got)
	}
}
