package engine

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/config/schedule"
	files "beanpole/internal/storage/disk"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
	"beanpole/wal"
)

// A clockHost tells the engine's own time, and holds its inquiries until a client asks for their replies.
type clockHost struct {
	Host
	engine    *Engine
	now       atomic.Int64 // for the store's goroutine
	inquiries []*Inquiry
}

func (h *clockHost) Clock() (now, skew tube.Time) {
	h.now.Store(int64(h.engine.scheduler.Now()))
	return h.engine.scheduler.Now(), 0
}

func (h *clockHost) runInquiries(ctx context.Context) {
	for ; len(h.inquiries) > 0; h.inquiries = h.inquiries[1:] {
		h.inquiries[0].Run(ctx)
		h.inquiries[0].Finish()
	}
}

func withHistory(tb testing.TB, policies ...tube.Policy) *Engine {
	return withDefaultHistory(tb, history.Retention{}, policies...)
}

func withDefaultHistory(tb testing.TB, byDefault history.Retention, policies ...tube.Policy) *Engine {
	e := withHistoryIn(tb, nil, byDefault)
	e.SetRules(rules.Set{Policies: policies}, 0)
	return e
}

func withHistoryIn(tb testing.TB, dir wal.Dir, byDefault history.Retention) *Engine {
	host := &clockHost{Host: loglessHost{}}
	e := New(host, LatestLevel, tube.Second)
	store := history.Open(history.Options{Dir: dir, Limit: 16 << 20, Retention: e.Retention(byDefault), Now: func() tube.Time { return tube.Time(host.now.Load()) }})
	tb.Cleanup(func() { _ = store.Close() })
	host.engine = e
	e.KeepHistory(History{Store: store, ByDefault: byDefault, Skew: new(tube.Time), Inquire: func(q *Inquiry) { host.inquiries = append(host.inquiries, q) }})
	return e
}

func (c *client) begin(command string) {
	parser, cmd := protocol.Parser{MaxJobSize: 1 << 20}, new(protocol.Command)
	parser.Next([]byte(command+protocol.CRLF), cmd)
	c.engine.Apply(Input{Kind: Command, Session: c.session, Command: cmd})
}

// ask runs a command to its end, and returns its reply and its number of steps.
func (c *client) ask(command string) (reply string, steps int) {
	for c.begin(command); c.session.Replying(); steps++ {
		if c.session.Inquiring() {
			c.engine.host.(*clockHost).runInquiries(c.t.Context())
		} else {
			c.engine.ContinueReply(c.session)
		}
	}
	reply, c.replies = string(c.replies), nil
	return reply, steps
}

// expectValues compares the values of some keys in a reply, or else its word.
func (c *client) expectValues(command, keys, want string) {
	c.t.Helper()
	reply, _ := c.ask(command)
	var values []string
	for _, match := range regexp.MustCompile(`(?m)^[- ]*(?:`+keys+`): (.*)$`).FindAllStringSubmatch(reply, -1) {
		values = append(values, match[1])
	}
	if values == nil {
		values = strings.Fields(reply)
	}
	if got := strings.Join(values, " "); got != want {
		c.t.Fatalf("%s: got %q, want %q", command, got, want)
	}
}

func (c *client) putOfClass(class string) {
	body := `{"job":"x","displayName":"` + class + `"}`
	c.ask(fmt.Sprintf("put 0 0 10 %d\r\n%s", len(body), body))
}

func TestHistoryShowsOnlyWhatTheClientMayInspect(t *testing.T) {
	e := withHistory(t, tube.Policy{Match: "*", KeepFinished: 60 * tube.Second})
	admin := connect(t, e, nil)
	for _, command := range []string{"put 0 0 10 1\r\nx", "move-job 1 secret", "delete 1"} {
		admin.ask(command)
	}
	admin.expectValues("job-history 1", "event|tube|to", "put default move default secret delete secret")
	admin.expectValues("peek-finished 1", "", "FOUND 1 1 x")

	as := func(match string, rights access.Rights) *client {
		return connect(t, e, &access.Permit{Grants: []access.Grant{{Match: match, Rights: rights}}})
	}
	as("secret", access.Consume).expectValues("job-history 1", "event|tube|to", "move secret delete secret")
	as("*", access.Produce).expectValues("job-history 1", "", "NOT_FOUND")
	other := as("default", access.Consume)
	other.expectValues("job-history 1", "event|tube|to", "put default move default")
	other.expectValues("peek-finished 1", "", "NOT_FOUND")
	other.expectValues("describe-finished 1", "", "NOT_FOUND")
	other.expectValues("find-jobs secret finished", "", string(Denied))
}

func TestHistoryNamesWhoCausedEachEvent(t *testing.T) {
	e := withHistory(t)
	hourly := schedule.Schedule{Name: "hourly", Tube: "default", TTR: 10}
	if err := hourly.Times.UnmarshalText([]byte("UTC @hourly")); err != nil {
		t.Fatal(err)
	}
	e.SetRules(rules.Set{Schedules: []schedule.Schedule{hourly}, Policies: []tube.Policy{
		{Match: "default", KeepFinished: 60 * tube.Second, MaxAttempts: 2, Unique: true},
	}}, 1)
	worker, other := connect(t, e, nil), connect(t, e, nil)
	worker.session.origin.Peer.Names = []string{"worker"}
	worker.ask("reserve")
	e.Fire(Run{Schedule: "hourly", Last: 1, At: 2})
	e.Advance(e.scheduler.Now()+10*tube.Second, 10)
	worker.ask("reserve")
	worker.ask("release 1 0 0")
	other.ask("kick-job 1")
	other.ask("put 0 0 10 0\r\n")
	other.expectValues("job-history 1", "event|client|duplicate", "put schedule hourly reserve worker (unix) timeout worker (unix) "+
		"reserve worker (unix) release worker (unix) bury kick shop (unix) put true shop (unix)")

	// Most of these jobs go back after their client's session has ended.
	for i := range 300 {
		other.putOfClass(fmt.Sprint(i))
		worker.ask(fmt.Sprint("reserve-job ", i+2))
	}
	e.Apply(Input{Kind: Disconnect, Session: worker.session})
	e.Advance(e.scheduler.Now(), 1000)
	other.expectValues("job-history 301", "event|client", "put shop (unix) reserve worker (unix) disconnect worker (unix)")
}

func TestHistoryIsNoSharedStateAndOutlastsASnapshot(t *testing.T) {
	policy := tube.Policy{Match: "*", KeepFinished: 60 * tube.Second}
	e, without := withHistory(t, policy), withHistory(t, policy)
	without.KeepHistory(History{})
	for _, one := range []*Engine{e, without} {
		connect(t, one, nil).putOfClass("Ship")
	}
	if e.Digest() != without.Digest() {
		t.Fatal("the digests differ")
	}
	var saved bytes.Buffer
	if err := e.Save(&saved, nil); err != nil {
		t.Fatal(err)
	}
	restored, err := e.Load(bufio.NewReader(&saved), nil)
	if err != nil {
		t.Fatal(err)
	}
	e.Install(restored)
	c := connect(t, e, nil)
	c.ask("flush-tube default")
	e.Apply(Input{Kind: Step, Session: c.session, Jobs: SweepStep})
	c.expectValues("job-history 1", "event|client", "put shop (unix) flush shop (unix)")
}

func TestClassesHaveTheirCountsAndTimes(t *testing.T) {
	e := withHistory(t, tube.Policy{Match: "default", KeepFinished: 60 * tube.Second, MaxAttempts: 2, DeadLetter: "failed"})
	c := connect(t, e, nil)
	after := func(seconds tube.Time, command string) {
		e.Advance(e.scheduler.Now()+seconds*tube.Second, 10)
		c.ask(command)
	}
	for _, class := range []string{"Slow", "Failing", "Failing", "Failing"} {
		c.putOfClass(class)
	}
	after(1, "reserve")
	after(8, "delete 1")
	after(0, "reserve")
	after(1, "release 2 0 0")
	after(1, "reserve")
	after(3, "release 2 0 0")
	c.expectValues("list-classes default", "class|waiting|finished|retried|dead-lettered", "Failing 2 0 1 1 Slow 0 1 0 0")
	c.expectValues("list-classes default", "wait-m..?.|run-m..?.", "5.000000 9.000000 2.000000 3.000000 1.000000 1.000000 8.000000 8.000000")
	after(60, "")
	c.expectValues("list-classes default", "class|waiting|finished|retried|dead-lettered", "Failing 2 0 0 0")
}

func TestClassesAreBoundedAndThoseOfLiveJobsAreCountedInSlices(t *testing.T) {
	const jobs = 5000
	c := connect(t, withHistory(t, tube.Policy{Match: "default", KeepFinished: 60 * tube.Second}), nil)
	c.putOfClass(strings.Repeat("x", history.MaxClass+1))
	for i := range jobs - 1 {
		c.putOfClass(fmt.Sprint("Class", i))
	}
	expectRows := func(other string, leastSteps int) {
		t.Helper()
		reply, steps := c.ask("list-classes default")
		if rows := strings.Count(reply, "- class: "); rows != maxClasses && rows != maxClasses+1 || steps < leastSteps || strings.Contains(reply, "xxx") ||
			!regexp.MustCompile(`class: \(other\)\n(  .*\n)*  `+other+"\n").MatchString(reply) {
			t.Errorf("got %d rows in %d steps: %.400s", rows, steps, reply)
		}
	}
	expectRows("waiting: 4801", 4)
	for id := range jobs {
		c.ask(fmt.Sprint("delete ", id+1))
	}
	expectRows("finished: 4800", 1)
	c.expectValues("count-jobs default finished grep=Class", "count", "4999")
}

func TestEachTubeIsKeptAsItsPolicyOrTheDefaultSays(t *testing.T) {
	const hour = 3600 * tube.Second
	e := withDefaultHistory(t, history.DefaultRetention,
		tube.Policy{Match: "secret", KeepNothing: true, MaxAttempts: 1, DeadLetter: "secret-failed"},
		tube.Policy{Match: "long", KeepFinished: 240 * hour}, tube.Policy{Match: "plain", MaxAttempts: 1})
	c := connect(t, e, nil)
	for i, name := range []string{"secret", "secret-failed", "long", "plain"} {
		for _, command := range []string{"use " + name, "put 0 0 10 1\r\nx", fmt.Sprint("delete ", i+1)} {
			c.ask(command)
		}
	}
	expectBodies := func(after tube.Time, want ...string) {
		t.Helper()
		e.Advance(tube.Second+after, 10)
		for i, kept := range want {
			c.expectValues(fmt.Sprint("describe-finished ", i+1), "body-kept", kept)
		}
	}
	expectBodies(hour-tube.Second, "NOT_FOUND", "NOT_FOUND", "true", "true")
	expectBodies(hour+tube.Second, "NOT_FOUND", "NOT_FOUND", "true", "false")
	expectBodies(167*hour, "NOT_FOUND", "NOT_FOUND", "true", "false")
	expectBodies(169*hour, "NOT_FOUND", "NOT_FOUND", "true", "NOT_FOUND")
	c.expectValues("find-jobs misspelt finished", "", "NOT_FOUND")
	c.expectValues("list-classes misspelt", "", "NOT_FOUND")
}

func TestAReplayRecordsNothingTwiceAndRevivesNoOldRules(t *testing.T) {
	dir := files.Dir(t.TempDir())
	for start := range 2 {
		e := withHistoryIn(t, dir, history.DefaultRetention)
		c := connect(t, e, nil)
		e.SetPosition(1)
		e.SetRules(rules.Set{Policies: []tube.Policy{{Match: "*", KeepNothing: true}}}, 0)
		c.expectValues("job-history 1", "event", [...]string{"NOT_FOUND", "put delete"}[start])
		e.SetPosition(2)
		e.SetRules(rules.Set{}, 0)
		c.putOfClass("Mail")
		c.ask("delete 1")
		e.SetPosition(uint64(3 + start))
		c.expectValues("count-jobs default finished", "count", "1")
		if err := e.history.Store.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnInquiryEndsWithItsSessionOrItsRights(t *testing.T) {
	e := withHistory(t, tube.Policy{Match: "*", KeepFinished: 60 * tube.Second})
	host := e.host.(*clockHost)
	left, barred, cancelled := connect(t, e, nil), connect(t, e, nil), connect(t, e, nil)
	left.begin("count-jobs default finished")
	barred.begin("count-jobs default finished")
	e.Apply(Input{Kind: Disconnect, Session: left.session})
	e.Apply(Input{Kind: SetPermit, Session: barred.session, Permit: &access.Permit{Grants: []access.Grant{{Match: "other", Rights: access.Any}}}})
	if host.inquiries[0].Wanted() || host.inquiries[1].Wanted() {
		t.Error("an inquiry is still wanted")
	}
	host.runInquiries(t.Context())
	left.expectReplies("")
	barred.expectReplies(string(Denied) + "|")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	cancelled.begin("count-jobs default finished")
	host.runInquiries(ended)
	cancelled.expectReplies("TIMED_OUT|")
}

func TestAnErasureOutlastsItsClientAndIsAuditedAtItsEnd(t *testing.T) {
	e := withHistory(t, tube.Policy{Match: "*", KeepFinished: 60 * tube.Second})
	c, admin := connect(t, e, nil), connect(t, e, nil)
	for _, class := range []string{"Mail", "Ship", "Mail", "Mail"} {
		c.putOfClass(class)
	}
	for id := range 3 {
		c.ask(fmt.Sprint("delete ", id+1))
	}
	var audited []string
	e.SetAuditor(func(_ access.Peer, c Change) {
		audited = append(audited, fmt.Sprintln(c.Verb, c.Tube, c.State, c.Filters, c.Count, c.Incomplete == ""))
	})
	connect(t, e, &access.Permit{Grants: []access.Grant{{Match: "*", Rights: access.Consume | access.Observe}}}).
		expectValues("flush-tube default finished", "", string(Denied))
	admin.begin("flush-matching default finished class=Mail")
	e.Apply(Input{Kind: Disconnect, Session: admin.session})
	c.expectValues("find-jobs default finished", "id", "2")
	c.expectValues("job-history 4", "event", "put")
	if want := "flush-matching default finished [class] 2 true\n"; len(audited) != 1 || audited[0] != want {
		t.Errorf("audited %q, want %q", audited, want)
	}
}

// BenchmarkHistory puts, reserves and deletes a job of 200 bytes.
func BenchmarkHistory(b *testing.B) {
	for name, keep := range map[string]tube.Time{"off": 0, "on": 3600 * tube.Second} {
		b.Run(name, func(b *testing.B) {
			e, c := withHistory(b, tube.Policy{Match: "default", KeepFinished: keep}), new(client)
			c.session = NewSession(Origin{}, c)
			e.Apply(Input{Kind: Connect, Session: c.session})
			commands := []protocol.Command{{Verb: protocol.Put, TTR: 60, Body: make([]byte, 200)}, {Verb: protocol.Reserve}, {Verb: protocol.Delete}}
			for b.Loop() {
				commands[2].ID++
				for i := range commands {
					e.Apply(Input{Kind: Command, Session: c.session, Command: &commands[i]})
				}
				c.replies = c.replies[:0]
			}
		})
	}
}
