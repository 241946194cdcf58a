package engine

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/config/schedule"
	"beanpole/protocol"
	"beanpole/tube"
)

// A client drives one session, and is its output.
type client struct {
	t        *testing.T
	engine   *Engine
	session  *Session
	replies  []byte
	refusals []Refusal
}

func (c *client) Buffer() []byte                      { return c.replies }
func (c *client) SetBuffer(buf []byte)                { c.replies = buf }
func (c *client) Share(_ uint64, body []byte, _ bool) { c.replies = append(c.replies, body...) }
func (c *client) Refused(why Refusal)                 { c.refusals = append(c.refusals, why) }

func (c *client) Resume() {}

func connect(t *testing.T, e *Engine, permit *access.Permit) *client {
	c := &client{t: t, engine: e}
	c.session = NewSession(Origin{Node: "n1", Conn: 7, Peer: access.Peer{Names: []string{"shop"}}}, c)
	e.Apply(Input{Kind: Connect, Session: c.session, Permit: permit})
	return c
}

// expect gives a command, and compares the replies so far. Lines end with |.
func (c *client) expect(command, want string) {
	c.t.Helper()
	parser, cmd := protocol.Parser{MaxJobSize: 100}, new(protocol.Command)
	if _, ok := parser.Next([]byte(strings.ReplaceAll(command, "|", protocol.CRLF)), cmd); !ok {
		c.t.Fatalf("%q is no whole command", command)
	}
	c.engine.Apply(Input{Kind: Command, Session: c.session, Command: cmd})
	c.expectReplies(want)
}

func (c *client) expectReplies(want string) {
	c.t.Helper()
	if got := strings.ReplaceAll(string(c.replies), protocol.CRLF, "|"); got != want {
		c.t.Fatalf("got %q, want %q", got, want)
	}
	c.replies = nil
}

func TestEveryVerbHasAWholeRow(t *testing.T) {
	for verb := range protocol.Verbs() {
		if Knows(uint64(verb)) == (table[verb].effect == Controls) || table[verb].guard.check == nil || LevelOf(verb) < FirstLevel || LevelOf(verb) > LatestLevel {
			t.Errorf("%v lacks a handler, a guard or a level", verb)
		}
	}
}

func TestNoCommandMakesATubeTooMany(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	e.maxTubes = 3
	c := connect(t, e, nil)
	c.expect("watch a|", "WATCHING 2|")
	c.expect("use b|", "USING b|")
	c.expect("put 0 0 60 1|x|", "INSERTED 1|")
	for _, command := range []string{"use new|", "watch new|", "move-job 1 new|", "move-jobs b ready new|"} {
		c.expect(command, "OUT_OF_MEMORY|")
	}
	c.expect("list-tube-used|", "USING b|")
	c.expect("watch b|", "WATCHING 3|")
	c.expect("ignore a|", "WATCHING 2|")
	c.expect("use new|", "USING new|")
	if len(c.refusals) != 4 || c.refusals[3] != (Refusal{Cause: TooManyTubes, Limit: 3}) {
		t.Errorf("the refusals are %+v", c.refusals)
	}
}

func TestASweepEndsWhenTheLogHasNoRoom(t *testing.T) {
	c := connect(t, New(nil, LatestLevel, 0), nil)
	for id := range 3 * SweepStep {
		c.expect("put 0 9 60 0||", fmt.Sprintf("INSERTED %d|", id+1))
	}
	c.expect("kick 100|", "")
	c.engine.Apply(Input{Kind: Step, Session: c.session, Jobs: SweepStep})
	c.engine.Apply(Input{Kind: Step, Session: c.session, Jobs: SweepStep, NoRoom: true})
	c.expectReplies("OUT_OF_MEMORY|")
	if ready := c.engine.Queue().Stats().Jobs.ByState[tube.Ready]; ready != SweepStep || c.session.NeedsStep() {
		t.Errorf("%d jobs were kicked, and the sweep goes on: %t", ready, c.session.NeedsStep())
	}
}

// localFields are those of a session that are no shared state.
var localFields = map[string]bool{"out": true, "listing": true, "search": true, "census": true, "recent": true, "label": true, "polls": true, "lost": true, "unlogged": true, "local": true, "imports": true}

// busyEngine has a schedule, and a session none of whose shared fields is zero.
func busyEngine(t *testing.T) (*Engine, *Session) {
	e := New(nil, LatestLevel, 5)
	one := schedule.Schedule{Name: "tick", Tube: "t"}
	if err := one.Times.UnmarshalText([]byte("UTC @hourly")); err != nil {
		t.Fatal(err)
	}
	e.SetRules(rules.Set{Schedules: []schedule.Schedule{one}}, 5)
	c := connect(t, e, &access.Permit{Grants: []access.Grant{{Match: "*", Rights: access.Any}}})
	c.expect("put 0 9 60 0||", "INSERTED 1|")
	c.expect("name-connection a|", "NAMED|")
	c.session.told.Reported, c.session.ended = map[uint64]uint32{1: 1}, Ended{Job: 1}
	c.expect("kick 1|", "")
	e.Apply(Input{Kind: HangUp, Session: c.session})
	c.session.byID, c.session.awaited = true, Awaited{1, protocol.Peek}
	for field, value := range reflect.ValueOf(*c.session).Fields() {
		if value.IsZero() && !localFields[field.Name] {
			t.Fatalf("the session's %s is zero, so no test would miss it", field.Name)
		}
	}
	return e, c.session
}

func TestTheDigestCoversTheWholeEngine(t *testing.T) {
	for name, change := range map[string]func(*Engine, *Session){
		"level":       func(e *Engine, _ *Session) { e.level-- },
		"last client": func(e *Engine, _ *Session) { e.lastClient++ },
		"counts":      func(e *Engine, _ *Session) { e.counts[protocol.Peek]++ },
		"schedules":   func(e *Engine, _ *Session) { e.timetable.schedules[0].Priority++ },
		"jobs":        func(e *Engine, _ *Session) { e.scheduler.KickJob(1) },
		"node":        func(_ *Engine, s *Session) { s.origin.Node = "" },
		"certificate": func(_ *Engine, s *Session) { s.origin.Peer.Names = nil },
		"permit":      func(_ *Engine, s *Session) { s.permit = nil },
		"rights":      func(_ *Engine, s *Session) { s.permit.Grants[0].Rights = access.Consume },
		"opened":      func(_ *Engine, s *Session) { s.opened++ },
		"sweep":       func(_ *Engine, s *Session) { s.sweep.Sweep = tube.Sweep{} },
		"by id":       func(_ *Engine, s *Session) { s.byID = false },
		"puts":        func(_ *Engine, s *Session) { s.puts++ },
		"name":        func(_ *Engine, s *Session) { s.told.Name = "b" },
		"reported":    func(_ *Engine, s *Session) { s.told.Reported[1]++ },
		"ended":       func(_ *Engine, s *Session) { s.ended.Reported = true },
		"reports":     func(e *Engine, _ *Session) { e.scheduler.CountReports("default", tube.Reports{Failed: 1}) },
		"no wait":     func(_ *Engine, s *Session) { s.noWait = false },
	} {
		e, s := busyEngine(t)
		before := e.Digest()
		if change(e, s); e.Digest() == before {
			t.Errorf("the digest misses a change of: %s", name)
		}
	}
}

func TestASnapshotBringsBackTheWholeEngine(t *testing.T) {
	e, s := busyEngine(t)
	state, scheduler := e.Snapshot()
	var stored bytes.Buffer
	if err := scheduler.Write(&stored, func(step func()) error { step(); return nil }); err != nil {
		t.Fatal(err)
	}
	copied := New(nil, FirstLevel, 0)
	restored, err := copied.Restore(state, e.timetable.schedules, bytes.NewReader(stored.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	if copied.Install(restored); copied.Digest() != e.Digest() {
		t.Error("the digests differ")
	}
	for field, value := range reflect.ValueOf(*restored.Session(s.Client())).Fields() {
		if value.IsZero() != localFields[field.Name] {
			t.Errorf("the session's %s came back as %v", field.Name, value)
		}
	}

	state.Level = LatestLevel + 1
	if _, err := copied.Restore(state, nil, &stored); err == nil || !strings.Contains(err.Error(), "feature level") {
		t.Errorf("a snapshot of a later level gave %v", err)
	}
}
