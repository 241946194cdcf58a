package replica

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/tube"
)

// A group is replicas on one log, which commits all that they propose.
type group struct {
	t       *testing.T
	nodes   map[uint64]*groupNode // by id, from 1
	leader  uint64
	level   engine.Level // the highest that all can run
	now     tube.Time
	pending [][]byte
	entries []cluster.Entry
}

type groupNode struct {
	*Replica
	log strings.Builder
}

// file returns rules that a name tells apart, or none for no name.
func file(name string) rules.Set {
	if name == "" {
		return rules.Set{}
	}
	return rules.Set{Policies: []tube.Policy{{Match: name, MaxJobs: 1}}}
}

func nodeName(id uint64) string { return string(rune('a' + id - 1)) }

// newGroup founds a cluster that node 1 leads.
func newGroup(t *testing.T, level engine.Level, files ...string) *group {
	g := &group{t: t, nodes: map[uint64]*groupNode{}, leader: 1, level: level}
	for i, name := range files {
		g.start(uint64(i+1), file(name))
	}
	return g
}

// start starts or restarts a node, which replays the log.
func (g *group) start(id uint64, set rules.Set) {
	n := new(groupNode)
	n.Replica = New(Config{
		Engine: engine.New(nil, engine.FirstLevel, 0), Rules: set, Loop: offline{}, Clients: offline{}, Log: zerolog.New(&n.log),
		Proposer: proposer(func(data []byte) { g.pending = append(g.pending, data) }),
	})
	g.nodes[id] = n
	g.check(n.Machine().Apply(g.entries))
}

func (g *group) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// pass has each node propose.
func (g *group) pass() {
	g.now += tube.Second / 2
	status := cluster.Status{Leader: g.leader, LeaderName: nodeName(g.leader)}
	for id := range uint64(len(g.nodes)) {
		status.Present = append(status.Present, id+1)
		status.Levels = append(status.Levels, cluster.NodeLevel{Name: nodeName(id + 1), Level: int(g.level)})
	}
	for _, id := range status.Present {
		status.ID, status.Name = id, nodeName(id)
		g.nodes[id].observe(status)
		g.nodes[id].Propose(g.now, g.now)
	}
}

func (g *group) commit() {
	for _, data := range g.pending {
		g.entries = append(g.entries, cluster.Entry{Time: int64(g.now), Data: data})
		for _, n := range g.nodes {
			g.check(n.apply(g.entries[len(g.entries)-1]))
		}
	}
	g.pending = nil
}

// expect lets the group settle, and requires a file to be in force and the log to be idle.
func (g *group) expect(name string) {
	g.t.Helper()
	for range 10 {
		g.pass()
		g.commit()
	}
	if g.pass(); len(g.pending) > 0 {
		g.t.Fatalf("the nodes still propose %q", g.pending)
	}
	for id, n := range g.nodes {
		if got := n.shared.rules.encoded; !bytes.Equal(got, encodeRules(file(name))) || n.Digest() != g.nodes[1].Digest() {
			g.t.Fatalf("node %d differs from the first, or has %q in force and not %q", id, got, name)
		}
	}
}

func (g *group) expectLog(id uint64, want string) {
	g.t.Helper()
	if log := g.nodes[id].log.String(); !strings.Contains(log, want) {
		g.t.Errorf("node %d has not logged %s, but:\n%s", id, want, log)
	}
}

func TestAnElectionChangesNoRules(t *testing.T) {
	for level := engine.FirstLevel; level <= engine.LatestLevel; level++ {
		for _, first := range []string{"new", ""} {
			g := newGroup(t, level, first, "old")
			g.expect(first)
			g.leader = 2
			g.expect(first)
			g.start(2, file("old"))
			g.expect(first)
			g.expectLog(2, "not those in force")
			if a, b := g.nodes[1].Machine().Note(), g.nodes[2].Machine().Note(); a != "" || b == "" {
				t.Errorf("the notes are %q and %q", a, b)
			}
		}
	}
}

func TestAReloadOfAnyNodeChangesTheRules(t *testing.T) {
	g := newGroup(t, engine.LatestLevel, "one", "one", "two")
	g.expect("one")
	g.expectLog(2, `"node":"a","cause":"a new cluster"`)
	g.check(g.nodes[3].SetRules(file("two")))
	g.expect("two")
	g.expectLog(1, `"node":"c","cause":"a reload"`)
	g.expectLog(1, `"in_force_from":"c"`)
	g.check(g.nodes[2].SetRules(file("")))
	g.expect("")

	g.start(3, file("two"))
	if g.expect(""); strings.Contains(g.nodes[3].log.String(), "have changed") {
		t.Errorf("a restart told of old changes:\n%s", &g.nodes[3].log)
	}
}

func TestLateCopiesChangeNoRules(t *testing.T) {
	g := newGroup(t, engine.LatestLevel, "one", "one")
	g.expect("one")
	g.check(g.nodes[2].SetRules(file("two")))
	g.expect("two")
	g.check(g.nodes[1].SetRules(file("three")))
	g.expect("three")
	for _, entry := range g.entries {
		g.pending = append(g.pending, entry.Data)
		g.expect("three")
	}
}

func TestAStartChangesTheRulesOnlyIfTheyHaveChanged(t *testing.T) {
	g := newGroup(t, engine.LatestLevel, "one", "one", "one")
	g.expect("one")

	// The node crashes with its proposal on the way, and that is lost.
	g.start(2, file("two"))
	g.pass()
	g.commit()
	if g.pass(); len(g.pending) != 1 || g.pending[0][0] != entryFile {
		t.Fatalf("the node proposed %q", g.pending)
	}
	g.pending = nil
	g.start(2, file("two"))
	g.expect("two")
	g.expectLog(1, `"node":"b","cause":"a start with a changed config file"`)

	guarded := file("one")
	guarded.Access = []access.Rule{{}}
	g.start(3, guarded)
	g.expect("two")

	g.start(4, file("old")) // it joins with an empty directory
	g.leader = 4
	g.expect("two")
	g.start(4, file("four"))
	g.expect("four")
}

func TestASnapshotKeepsWhatEachNodeRanWith(t *testing.T) {
	g := newGroup(t, engine.LatestLevel, "one", "old")
	g.expect("one")
	g.check(g.nodes[1].SetRules(file("two")))
	g.expect("two")
	var stored bytes.Buffer
	write, err := g.nodes[1].Machine().Snapshot()
	g.check(errors.Join(err, write(&stored)))
	g.entries = nil
	g.start(2, file("three"))
	g.check(g.nodes[2].Machine().Restore(&stored))
	if g.nodes[2].Digest() != g.nodes[1].Digest() {
		t.Error("the copy differs")
	}
	g.expect("three")
}

func TestUntilAllNodesAreUpgradedOnlyALeadersReloadChangesTheRules(t *testing.T) {
	g := newGroup(t, engine.SecondLevel, "one", "one")
	g.expect("one")
	g.check(g.nodes[1].SetRules(file("two")))
	g.expect("two")
	g.check(g.nodes[2].SetRules(file("three")))
	g.expect("two")
	g.expectLog(2, "only a reload of the leader")
	g.leader = 2
	g.expect("two")
	for _, entry := range g.entries {
		if entry.Data[0] == entryFile {
			t.Fatal("the log has an entry that an older program cannot read")
		}
	}

	// Nothing is known of the files that the nodes ran with before.
	g.start(1, file("four"))
	g.level = engine.ThirdLevel
	g.expect("two")
	g.start(1, file("five"))
	g.expect("five")
}

func TestAFileEntryKeepsItsBytes(t *testing.T) {
	entry := fileEntry(loadedFile{node: 1, previous: 2, load: 3, reloaded: true, wallClock: 5, name: "a", rules: []byte("\x02{}")})
	if want := "\x07\x01\x02\x03\x01\x05\x01a\x02{}"; string(entry) != want {
		t.Errorf("got %q, want %q", entry, want)
	}
}
