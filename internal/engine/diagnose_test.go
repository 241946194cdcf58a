package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine/diagnosis"
	"beanpole/internal/storage/history"
	"beanpole/tube"
)

// A patient is a queue with a history, and an operator who asks for its findings.
type patient struct {
	*client
	process Process
}

type patientHost struct {
	Host
	process *Process
}

func (h patientHost) Process() Process { return *h.process }

func newPatient(t *testing.T, set rules.Set) *patient {
	e := withHistoryIn(t, nil, history.Retention{Events: 3600 * tube.Second})
	e.SetRules(set, 0)
	p := &patient{connect(t, e, nil), Process{Uptime: time.Hour}}
	e.host.(*clockHost).Host = patientHost{process: &p.process}
	return p
}

func (c *client) run(commands ...string) *client {
	for _, command := range commands {
		c.ask(command)
	}
	return c
}

func (p *patient) fill(name string, ttr int, bodies ...string) {
	p.run("use " + name)
	for _, body := range bodies {
		p.run(fmt.Sprintf("put 0 0 %d %d\r\n%s", ttr, len(body), body))
	}
}

func (p *patient) worker(name string) *client {
	return connect(p.t, p.engine, nil).run("watch "+name, "ignore default")
}

func (p *patient) pass(d time.Duration) {
	p.engine.Advance(p.engine.scheduler.Now()+tube.Time(d), 1000)
}

// expectFindings takes each finding's kind, and its tube or node.
func (c *client) expectFindings(want string) {
	c.t.Helper()
	reply, _ := c.ask("diagnose")
	var got []string
	for line := range strings.Lines(reply) {
		if key, value, _ := strings.Cut(strings.Trim(line, "- \n"), ": "); key == "kind" || key == "tube" || key == "node" {
			got = append(got, strings.Trim(value, `"`))
		}
	}
	if !strings.HasPrefix(reply, "OK") || strings.Join(got, " ") != want {
		c.t.Fatalf("want the findings %q, got:\n%s", want, reply)
	}
}

func laravelJob(class string) string {
	return fmt.Sprintf(`{"uuid":"u","displayName":%q,"job":"Illuminate\\Queue\\CallQueuedHandler@call","data":{"commandName":%[1]q}}`, class)
}

func TestOnlyATubeThatNeedsAWorkerIsFoundToLackOne(t *testing.T) {
	p := newPatient(t, rules.Set{
		Policies: []tube.Policy{{Match: "mail", MaxAttempts: 3, DeadLetter: "dead"}},
		Pools:    []tube.Pool{{Name: "all", Tubes: []string{"tenant-*"}}},
	})
	member := p.worker("all").run("reserve-with-timeout 0")
	member.engine.Apply(Input{Kind: Suspend, Session: member.session})
	for _, name := range []string{"default", "mail", "dead", "failed", "paused", "tenant-1"} {
		p.fill(name, 60, "x")
	}
	p.run("pause-tube paused 9999", "use later", "put 0 9999 60 1\r\nx")
	p.pass(time.Minute)
	p.expectFindings("")
	p.pass(time.Minute)
	p.expectFindings("no-worker default no-worker mail")

	p.process.Uptime = time.Minute
	p.expectFindings("")
	p.process.Uptime = time.Hour

	restarting := p.worker("mail").run("reserve")
	p.expectFindings("no-worker default")
	p.engine.Apply(Input{Kind: Disconnect, Session: restarting.session})
	p.engine.Apply(Input{Kind: Disconnect, Session: member.session})
	p.pass(time.Minute)
	p.expectFindings("no-worker default")
	p.pass(time.Minute)
	p.expectFindings("no-worker default no-worker mail no-worker tenant-1")
}

func TestAnOverrunIsFoundUntilItIsMended(t *testing.T) {
	for name, mend := range map[string]func(*patient, *client){
		"by time": func(p *patient, _ *client) { p.pass(10 * time.Minute) },
		"by hold_for": func(p *patient, _ *client) {
			p.engine.SetRules(rules.Set{Policies: []tube.Policy{{Match: "a", HoldFor: 60 * tube.Second}}}, 0)
		},
		"by ttr": func(p *patient, w *client) {
			for i, class := range []string{"Other", "Slow"} {
				p.expectFindings("overrun a")
				p.fill("a", 60, laravelJob(class))
				w.run("reserve")
				p.pass(6 * time.Second)
				w.run(fmt.Sprint("delete ", i+2))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPatient(t, rules.Set{})
			p.fill("a", 5, laravelJob("Slow"))
			w := p.worker("a").run("reserve")
			p.pass(6 * time.Second)
			w.run("delete 1")
			p.expectFindings("overrun a")
			mend(p, w)
			p.expectFindings("")
		})
	}
}

func TestAHoldIsComparedWithItsOwnClass(t *testing.T) {
	p := newPatient(t, rules.Set{})
	w := p.worker("a")
	for i := range 10 {
		p.fill("a", 900, laravelJob([]string{"Quick", "Slow"}[i%2]))
		w.run("reserve")
		p.pass([]time.Duration{time.Second, time.Minute}[i%2])
		w.run(fmt.Sprint("delete ", i+1))
	}
	p.fill("a", 900, laravelJob("Slow"), laravelJob("New"), laravelJob("Quick"))
	w.run("reserve")
	p.worker("a").run("reserve")
	hung := p.worker("a").run("reserve")
	p.pass(20 * time.Second)
	p.expectFindings("")
	p.pass(time.Minute)
	p.expectFindings("long-hold a")
	p.expectValues("diagnose", "job", "13")
	hung.run("release 13 0 0")
	p.expectFindings("")
}

func TestAPathThatFindsNoKey(t *testing.T) {
	for _, policy := range []func(path string) tube.Policy{
		func(path string) tube.Policy { return tube.Policy{Match: "a", GroupBy: []string{path}} },
		func(path string) tube.Policy { return tube.Policy{Match: "a", UniqueBy: path} },
	} {
		p := newPatient(t, rules.Set{Policies: []tube.Policy{policy("usr")}})
		p.fill("a", 60, `{"user":1}`, `{"user":2}`, `{"user":3}`)
		p.run("delete 1", "delete 2", "delete 3")
		p.expectFindings("no-key a")
		p.engine.SetRules(rules.Set{Policies: []tube.Policy{policy("user")}}, 0)
		p.expectFindings("")
		p.fill("a", 60, `{"user":1}`, `{"x":1}`, `{"x":2}`, `{"x":3}`)
		p.run("delete 4")
		p.expectFindings("")
	}
}

func TestWhichPollingDoesHarm(t *testing.T) {
	for name, c := range map[string]struct {
		pause     time.Duration
		otherWork bool
		want      string
	}{
		"spinning":                       {10 * time.Millisecond, false, "polling a"},
		"sleeping long":                  {3 * time.Second, false, "polling a"},
		"once a second":                  {time.Second, false, ""},
		"between quick jobs of another":  {10 * time.Millisecond, true, ""},
		"between slower jobs of another": {3 * time.Second, true, ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPatient(t, rules.Set{})
			w := p.worker("a")
			for i := range 300 {
				if p.pass(c.pause); c.otherWork {
					p.fill("b", 60, "x")
					p.run(fmt.Sprint("delete ", i+1))
				}
				w.run("reserve-with-timeout 0")
			}
			p.expectFindings(c.want)
			w.run("reserve-with-timeout 5")
			p.expectFindings("")
		})
	}
}

func TestAPolicyOnAPoolAlone(t *testing.T) {
	set := rules.Set{Policies: []tube.Policy{{Match: "all", Concurrency: 2}}, Pools: []tube.Pool{{Name: "all", Tubes: []string{"t-*"}}}}
	p := newPatient(t, set)
	p.expectFindings("pool-policy all")
	set.Policies = append(set.Policies, tube.Policy{Match: "t-*", Concurrency: 2})
	p.engine.SetRules(set, 0)
	p.expectFindings("")
}

func TestFindingsFollowTheRightToObserve(t *testing.T) {
	p := newPatient(t, rules.Set{})
	p.process.Health = diagnosis.Host{Memory: 900, MaxMemory: 1000, DiskFree: func() (int64, error) { return 1 << 20, nil }, Missing: []string{"n2"}}
	p.fill("mine", 60, "x")
	p.fill("theirs", 60, "x")
	p.pass(time.Hour)
	p.expectFindings("node-missing n2 disk-low memory-low no-worker mine no-worker theirs")

	permit := &access.Permit{Grants: []access.Grant{{Match: "mine", Rights: access.Observe}}}
	connect(t, p.engine, permit).expectFindings("no-worker mine")

	p.begin("diagnose")
	p.engine.ContinueReply(p.session)
	p.engine.Apply(Input{Kind: SetPermit, Session: p.session, Permit: permit})
	for p.session.Replying() {
		p.engine.ContinueReply(p.session)
		p.engine.host.(*clockHost).runInquiries(t.Context())
	}
	if reply := string(p.replies); strings.Contains(reply, "theirs") || !strings.Contains(reply, "mine") {
		t.Errorf("after the rights have shrunk, the reply is:\n%s", reply)
	}
}

func TestADiagnosisOfManyTubesGoesInStepsAndIsShort(t *testing.T) {
	const tubes = 5000
	p := newPatient(t, rules.Set{})
	for i := range tubes {
		p.fill(fmt.Sprint("t", i), 60, "x")
	}
	p.pass(time.Hour)
	reply, steps := p.ask("diagnose")
	if steps < tubes/tubesAtOnce || strings.Count(reply, "kind:") != diagnosis.MaxOfKind || !strings.Contains(reply, fmt.Sprintln("more:", tubes-diagnosis.MaxOfKind)) {
		t.Errorf("in %d steps:\n%s", steps, reply)
	}
}
