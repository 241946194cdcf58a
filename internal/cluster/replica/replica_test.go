package replica

import (
	"bytes"
	"errors"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/config/schedule"
	"beanpole/internal/engine"
	"beanpole/internal/storage/codec"
	"beanpole/protocol"
	"beanpole/tube"
)

// A leader is a replica whose proposals are all committed, with one client.
type leader struct {
	offline
	*Replica
	t         *testing.T
	log       strings.Builder
	now       tube.Time
	proposals [][]byte
	session   *engine.Session
	replies   []byte
}

func (l *leader) Session(uint64) *engine.Session { return l.session }
func (l *leader) Buffer() []byte                 { return l.replies }
func (l *leader) SetBuffer(buf []byte)           { l.replies = buf }
func (l *leader) Share(uint64, []byte, bool)     {}
func (l *leader) Refused(engine.Refusal)         {}

func (l *leader) Resume() {}

type proposer func([]byte)

func (p proposer) Propose(data []byte) { p(data) }

func newLeader(t *testing.T, permit *access.Permit, levels ...int) *leader {
	l := startLeader(t, rules.Set{}, permit, levels...)
	l.settle()
	return l
}

// startLeader returns a leader that has applied nothing yet.
func startLeader(t *testing.T, set rules.Set, permit *access.Permit, levels ...int) *leader {
	l := &leader{t: t}
	l.Replica = New(Config{
		Engine: engine.New(nil, engine.FirstLevel, 0), Rules: set, Loop: l, Clients: l, Log: zerolog.New(&l.log),
		Proposer: proposer(func(data []byte) { l.proposals = append(l.proposals, data) }),
	})
	l.setLevels(levels...)
	peer := access.Peer{Address: netip.MustParseAddrPort("127.0.0.1:5"), Names: []string{"shop"}}
	l.session = engine.NewSession(engine.Origin{Conn: 1, Peer: peer}, l)
	l.Submit(engine.Input{Kind: engine.Connect, Session: l.session, Permit: permit})
	return l
}

// setLevels tells the levels of the members a, b and so on.
func (l *leader) setLevels(levels ...int) {
	status := cluster.Status{ID: 1, Leader: 1, Name: "a", Present: []uint64{1}}
	for i, level := range levels {
		status.Levels = append(status.Levels, cluster.NodeLevel{Name: string(rune('a' + i)), Level: level})
	}
	l.observe(status)
}

// settle runs a few seconds of passes.
func (l *leader) settle() {
	l.t.Helper()
	for range 8 {
		l.now += tube.Second / 2
		l.Replica.Propose(l.now, l.now)
		for _, data := range l.proposals {
			if err := l.apply(cluster.Entry{Time: int64(l.now), Data: data}); err != nil {
				l.t.Fatal(err)
			}
		}
		l.proposals = nil
	}
}

func (l *leader) expect(cmd protocol.Command, want string) {
	l.t.Helper()
	l.Submit(engine.Input{Kind: engine.Command, Session: l.session, Command: &cmd})
	if l.settle(); strings.TrimSpace(string(l.replies)) != want {
		l.t.Errorf("got %q, want %q", l.replies, want)
	}
	l.replies = nil
}

func TestTheLevelRisesToWhatAllMembersShare(t *testing.T) {
	l := newLeader(t, nil)
	for _, step := range []struct {
		levels []int
		want   int
	}{{[]int{2, 1, 2}, 1}, {[]int{2, 0, 2}, 1}, {[]int{9, 9, 9}, int(engine.LatestLevel)}, {[]int{2, 1, 2}, int(engine.LatestLevel)}} {
		l.setLevels(step.levels...)
		if l.settle(); l.Machine().Level() != step.want {
			t.Errorf("with members at %v the level is %d, want %d", step.levels, l.Machine().Level(), step.want)
		}
	}
}

func TestACommandAboveTheLevelNamesTheNodesToUpgrade(t *testing.T) {
	l := newLeader(t, nil, 2, 1, 1)
	l.levelOf = func(verb protocol.Verb) engine.Level {
		if verb == protocol.KickJob {
			return 2
		}
		return engine.LevelOf(verb)
	}
	const refusal = "UNKNOWN_COMMAND kick-job needs feature level 2, and the cluster is at level 1: "
	kick := protocol.Command{Verb: protocol.KickJob, ID: 1}
	l.expect(protocol.Command{Verb: protocol.Put, Seconds: 999}, "INSERTED 1")
	l.expect(kick, refusal+"upgrade b, c")
	l.setLevels(2, 2, 0)
	l.expect(kick, refusal+"start or remove c")
	l.setLevels(2, 2, 2)
	l.settle()
	l.expect(kick, "KICKED")
}

func TestAFilteredChangeNeedsTheSecondLevelAndTakesFewEntries(t *testing.T) {
	l := newLeader(t, nil, 2, 1)
	flush := protocol.Command{Verb: protocol.FlushMatching, Tube: []byte("default"), Filter: []byte("grep=old")}
	l.expect(flush, "UNKNOWN_COMMAND flush-matching needs feature level 2, and the cluster is at level 1: upgrade b")
	l.setLevels(2, 2)
	for i := range 3000 {
		put := protocol.Command{Verb: protocol.Put, Body: append(make([]byte, 997), [...]string{"old", "new", "new"}[i%3]...)}
		l.Submit(engine.Input{Kind: engine.Command, Session: l.session, Command: &put})
	}
	l.settle()
	l.replies = nil
	l.expect(flush, "")
	steps := 0
	for ; l.session.NeedsStep() && steps < 100; steps++ {
		l.Submit(engine.Input{Kind: engine.Step, Session: l.session})
		l.settle()
	}
	if string(l.replies) != "FLUSHED 1000\r\n" || steps != 4 { // each reads 1 MiB
		t.Errorf("got %q after %d entries", l.replies, steps)
	}
}

func TestFirstRulesAboveTheLevelWaitForIt(t *testing.T) {
	set := rules.Set{Policies: []tube.Policy{{Match: "t", UniqueBy: "a", UniqueByAlso: []string{"b"}}}}
	if err := newLeader(t, nil, 2, 1).SetRules(set); err == nil || !strings.HasSuffix(err.Error(), "upgrade b") {
		t.Errorf("a reload gave %v", err)
	}

	l := startLeader(t, set, nil, 2, 1)
	if l.settle(); l.shared.rules.encoded != nil || !l.Status().RulesDiffer || !strings.Contains(l.log.String(), "upgrade b") {
		t.Errorf("the rules in force are %q, and the log has %s", l.shared.rules.encoded, &l.log)
	}
	l.setLevels(2, 2)
	if l.settle(); l.rulesDiffer() || l.Status().RulesDiffer {
		t.Error("the rules did not follow the level")
	}
}

func TestDecodingIsStrict(t *testing.T) {
	// The first batch of another node, with a client's first command.
	batch := func(verb protocol.Verb) []byte {
		session := engine.NewSession(engine.Origin{Conn: 1}, nil)
		entry := codec.AppendBytes(codec.AppendNumbers(nil, entryInputs, 2, 3, 0, 0), "b")
		entry = appendInput(entry, engine.Input{Kind: engine.Connect, Session: session})
		return appendInput(entry, engine.Input{Kind: engine.Command, Session: session, Command: &protocol.Command{Verb: verb}})
	}
	put := batch(protocol.Put)
	if err := newLeader(t, nil).apply(cluster.Entry{Data: put}); err != nil {
		t.Fatal(err)
	}
	for name, entry := range map[string][]byte{
		"an unknown kind":  {99},
		"bytes at the end": {entryTick, 0},
		"an unknown verb":  batch(200),
		"half a command":   put[:len(put)-1],
		"an unknown field": rulesEntry(codec.AppendBytes(nil, `{"Policies":[{"Match":"t","Colour":1}]}`), 1),
	} {
		if err := newLeader(t, nil).apply(cluster.Entry{Data: entry}); !errors.Is(err, errEntry) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	if err := newLeader(t, nil).apply(cluster.Entry{Data: []byte{entryLevel, 99}}); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later level gave %v", err)
	}
}

func allRules(t *testing.T) rules.Set {
	one := schedule.Schedule{Name: "n", Tube: "t", Priority: 1, TTR: 2, Body: []byte("b")}
	if err := one.Times.UnmarshalText([]byte("UTC @daily")); err != nil {
		t.Fatal(err)
	}
	return rules.Set{Schedules: []schedule.Schedule{one}, Policies: []tube.Policy{{
		Match: "m", MaxAttempts: 1, DeadLetter: "d", Backoff: []tube.Time{2}, ReleaseToBack: true,
		Unique: true, UniqueBy: "u", Concurrency: 3, Rate: 4, Period: 5, MaxJobs: 6,
		UniqueByAlso: []string{"v"}, GroupBy: []string{"g"}, GroupConcurrency: 7, GroupRate: 8, GroupPeriod: 9,
		GroupMaxJobs: 10, Ordered: true, ExpireAfter: 11 * tube.Second, ExpireTo: "e", KeepFinished: 12, MaxBytes: 13,
		HoldFor: 14, KeepNothing: true, ExpiryByDefault: true,
		NamedGroups: tube.NamedGroups{{Name: "n", GroupLimits: tube.GroupLimits{Concurrency: 15, Rate: 16, Period: 17, MaxJobs: 18}}},
	}, {Match: "bare"}}}
}

// Nodes compare rules by their bytes, so those of a policy without newer fields must not change.
func TestRulesKeepTheirBytesAndAllTheirFields(t *testing.T) {
	const want = `{"Policies":[{"Match":"m","MaxAttempts":1,"DeadLetter":"d","Backoff":[2],"ReleaseToBack":true,` +
		`"Unique":true,"UniqueBy":"u","Concurrency":3,"Rate":4,"Period":5,"MaxJobs":6,"UniqueByAlso":["v"],` +
		`"GroupBy":["g"],"GroupConcurrency":7,"GroupRate":8,"GroupPeriod":9,"GroupMaxJobs":10,"Ordered":true,` +
		`"ExpireAfter":11000000000,"ExpireTo":"e","KeepFinished":12,"MaxBytes":13,"HoldFor":14,"KeepNothing":true,` +
		`"NamedGroups":[{"Name":"n","Concurrency":15,"Rate":16,"Period":17,"MaxJobs":18}],"ExpiryByDefault":true},` +
		`{"Match":"bare","MaxAttempts":0,"DeadLetter":"","Backoff":null,"ReleaseToBack":false,` +
		`"Unique":false,"UniqueBy":"","Concurrency":0,"Rate":0,"Period":0,"MaxJobs":0}],` +
		`"Schedules":[{"Name":"n","Times":"UTC @daily","Tube":"t","Priority":1,"TTR":2,"Body":"Yg=="}]}`
	set := allRules(t)
	if got := encodeRules(set); !bytes.Equal(got, codec.AppendBytes(nil, want)) {
		t.Errorf("got %s", got)
	}
	for _, one := range []reflect.Value{reflect.ValueOf(set.Policies[0]), reflect.ValueOf(set.Schedules[0])} {
		for field, value := range one.Fields() {
			if value.IsZero() {
				t.Errorf("%s is new: store it, give it a feature level, and test it here", field.Name)
			}
		}
	}
	if decoded, err := decodeRules(encodeRules(set)); err != nil || !reflect.DeepEqual(decoded, set) {
		t.Errorf("got %+v (%v), want %+v", decoded, err, set)
	}
}

func TestASnapshotBringsBackTheWholeReplica(t *testing.T) {
	l := newLeader(t, &access.Permit{Grants: []access.Grant{{Match: "*", Rights: access.Any}}}, 3)
	if err := l.SetRules(allRules(t)); err != nil {
		t.Fatal(err)
	}
	l.expect(protocol.Command{Verb: protocol.Put, Seconds: 999}, "INSERTED 1")
	l.expect(protocol.Command{Verb: protocol.DrainCluster, On: true}, "DRAINING")
	l.Submit(engine.Input{Kind: engine.Suspend, Session: l.session})
	l.Submit(engine.Input{Kind: engine.HangUp, Session: l.session})
	l.expect(protocol.Command{Verb: protocol.FlushMatching, Tube: []byte("default"), Filter: []byte("grep=a")}, "")

	var stored bytes.Buffer
	write, err := l.Machine().Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	copied := newLeader(t, nil)
	if err := errors.Join(write(&stored), copied.Machine().Restore(&stored)); err != nil {
		t.Fatal(err)
	}
	if copied.Digest() != l.Digest() || copied.Machine().Level() != 3 {
		t.Errorf("the copy differs, or is at level %d", copied.Machine().Level())
	}
}
