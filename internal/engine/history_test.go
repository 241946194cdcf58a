package engine

import (
	"bufio"
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/config/schedule"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// A clockHost tells the engine's own time.
type clockHost struct {
	Host
	engine *Engine
}

func (h *clockHost) Clock() (now, skew tube.Time) { return h.engine.scheduler.Now(), 0 }

func withHistory(policies ...tube.Policy) *Engine {
	host := new(clockHost)
	host.engine = New(host, LatestLevel, tube.Second)
	host.engine.KeepHistory(16 << 20)
	host.engine.SetRules(rules.Set{Policies: policies}, 0)
	return host.engine
}

// ask runs a command to its end, and returns its reply and its number of steps.
func (c *client) ask(command string) (reply string, steps int) {
	parser, cmd := protocol.Parser{MaxJobSize: 1 << 20}, new(protocol.Command)
	parser.Next([]byte(command+protocol.CRLF), cmd)
	for c.engine.Apply(Input{Kind: Command, Session: c.session, Command: cmd}); c.session.Replying(); steps++ {
		c.engine.ContinueReply(c.session)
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
	e := withHistory(tube.Policy{Match: "*", KeepFinished: 60 * tube.Second})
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
	e := withHistory()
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

func TestHistoryIsNoSharedStateAndBeginsAgainFromASnapshot(t *testing.T) {
	policy := tube.Policy{Match: "*", KeepFinished: 60 * tube.Second}
	e, without := withHistory(policy), withHistory(policy)
	without.KeepHistory(0)
	for _, one := range []*Engine{e, without} {
		connect(t, one, nil).putOfClass("Ship")
	}
	if e.Digest() != without.Digest() || e.history.Memory() == 0 {
		t.Fatal("the digests differ, or nothing was recorded")
	}
	var saved bytes.Buffer
	if err := e.Save(&saved); err != nil {
		t.Fatal(err)
	}
	restored, err := e.Load(bufio.NewReader(&saved))
	if err != nil {
		t.Fatal(err)
	}
	e.Install(restored)
	c := connect(t, e, nil)
	c.ask("flush-tube default")
	e.Apply(Input{Kind: Step, Session: c.session, Jobs: SweepStep})
	c.expectValues("job-history 1", "event|client", "flush shop (unix)")
}

func TestClassesHaveTheirCountsAndTimes(t *testing.T) {
	e := withHistory(tube.Policy{Match: "default", KeepFinished: 60 * tube.Second, MaxAttempts: 2, DeadLetter: "failed"})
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

func TestClassesAreBoundedAndLongReadsAreSliced(t *testing.T) {
	const jobs = 5000
	c := connect(t, withHistory(tube.Policy{Match: "default", KeepFinished: 60 * tube.Second}), nil)
	c.putOfClass(strings.Repeat("x", history.MaxClass+1))
	for i := range jobs - 1 {
		c.putOfClass(fmt.Sprint("Class", i))
	}
	expectRows := func(other string) {
		t.Helper()
		reply, steps := c.ask("list-classes default")
		if rows := strings.Count(reply, "- class: "); rows != maxClasses && rows != maxClasses+1 || steps < 4 || strings.Contains(reply, "xxx") ||
			!regexp.MustCompile(`class: \(other\)\n(  .*\n)*  `+other+"\n").MatchString(reply) {
			t.Errorf("got %d rows in %d steps: %.400s", rows, steps, reply)
		}
	}
	expectRows("waiting: 4801")
	for id := range jobs {
		c.ask(fmt.Sprint("delete ", id+1))
	}
	expectRows("finished: 4800")
	if reply, steps := c.ask("count-jobs default finished grep=Class"); steps < 4 || !strings.Contains(reply, "count: 4999\n") {
		t.Errorf("got %q in %d steps", reply, steps)
	}
}

// BenchmarkHistory puts, reserves and deletes a job of 200 bytes.
func BenchmarkHistory(b *testing.B) {
	for name, keep := range map[string]tube.Time{"off": 0, "on": 3600 * tube.Second} {
		b.Run(name, func(b *testing.B) {
			e, c := withHistory(tube.Policy{Match: "default", KeepFinished: keep}), new(client)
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
