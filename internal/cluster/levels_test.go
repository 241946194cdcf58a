package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
	"beanpole/internal/test/crashfs"
)

// A levelMachine's whole state is its level, which each entry sets.
type levelMachine struct {
	level  atomic.Int64
	status atomic.Pointer[Status]
}

func (m *levelMachine) Level() int       { return int(m.level.Load()) }
func (m *levelMachine) Now() int64       { return 0 }
func (m *levelMachine) Size() int64      { return 0 }
func (m *levelMachine) Note() string     { return "" }
func (m *levelMachine) Observe(s Status) { m.status.Store(&s) }

func (m *levelMachine) Apply(entries []Entry) error {
	m.level.Store(int64(entries[len(entries)-1].Data[0]))
	return nil
}

func (m *levelMachine) Snapshot() (func(io.Writer) error, error) {
	level := m.Level()
	return func(w io.Writer) error {
		_, err := fmt.Fprintln(w, level)
		return err
	}, nil
}

func (m *levelMachine) Restore(r io.Reader) error {
	var level int64
	_, err := fmt.Fscan(r, &level)
	m.level.Store(level)
	return err
}

type testNode struct {
	*Node
	state levelMachine
	dir   *crashfs.Dir
	log   bytes.Buffer // to be read once it has halted
	halt  func() error // stops the node, and returns what Run did
}

// A testCluster is nodes on a fake clock, and the Transport between them.
type testCluster struct {
	t             *testing.T
	peers         []Peer
	startLevel    int64 // of each machine, before it has restored anything
	snapshotFloor int64
	nodes         sync.Map
	calls         atomic.Int64
}

func withCluster(t *testing.T, test func(*testing.T, *testCluster)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(t, &testCluster{t: t, startLevel: 1, peers: []Peer{{"a", "a:1"}, {"b", "b:1"}, {"c", "c:1"}}})
	})
}

func (c *testCluster) node(name string) *testNode {
	n, _ := c.nodes.Load(strings.TrimSuffix(name, ":1"))
	found, _ := n.(*testNode)
	return found
}

func (c *testCluster) Send(address string, message []byte, _ bool) {
	if n := c.node(address); n != nil {
		_ = n.Receive(message)
	}
}

func (c *testCluster) Call(ctx context.Context, address string, request []byte) (io.ReadCloser, error) {
	c.calls.Add(1)
	n := c.node(address)
	if n == nil {
		return nil, io.EOF
	}
	var answer bytes.Buffer
	err := n.Answer(ctx, request, &answer)
	return io.NopCloser(&answer), err
}

func (c *testCluster) config(name string, level int, dir *crashfs.Dir) Config {
	return Config{Name: name, Peers: c.peers, Dir: dir, Transport: c, Log: zerolog.Nop(), Version: fmt.Sprint("v", level), Level: level}
}

func (c *testCluster) start(name string, level int, dir *crashfs.Dir) *testNode {
	c.t.Helper()
	n, config := &testNode{dir: dir}, c.config(name, level, dir)
	config.Log, config.SnapshotFloor = zerolog.New(zerolog.SyncWriter(&n.log)), c.snapshotFloor
	node, err := Open(config)
	if err != nil {
		c.t.Fatal(err)
	}
	n.Node = node
	n.state.level.Store(c.startLevel)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- n.Run(ctx, &n.state) }()
	n.halt = sync.OnceValue(func() error {
		c.nodes.CompareAndDelete(name, n)
		cancel()
		return <-done
	})
	c.t.Cleanup(func() { _ = n.halt() })
	c.nodes.Store(name, n)
	return n
}

func settle() { time.Sleep(10 * time.Second) }

func (c *testCluster) found(levels ...int) {
	for i, level := range levels {
		c.start(c.peers[i].Name, level, new(crashfs.Dir))
	}
	settle()
}

func (c *testCluster) raise(level byte) {
	c.node("a").Propose([]byte{level})
	settle()
}

func (c *testCluster) expectLevels(name, want string) {
	c.t.Helper()
	if got := fmt.Sprint(c.node(name).state.status.Load().Levels); got != want {
		c.t.Errorf("node %s has the levels %s, want %s", name, got, want)
	}
}

func expectTooOld(t *testing.T, err error, name string) {
	t.Helper()
	if want := "the cluster is at feature level 2, but node " + name + " can run only level 1"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestNodesLearnEachOthersLevels(t *testing.T) {
	withCluster(t, func(t *testing.T, c *testCluster) {
		c.found(2, 2, 1)
		c.expectLevels("a", "[{a 2} {b 2} {c 1}]")
		c.expectLevels("b", "[{a 2} {b 2} {c 1}]")

		old := c.node("c")
		_ = old.halt()
		settle()
		c.expectLevels("a", "[{a 2} {b 2} {c 0}]")

		stranger := c.start("c", 2, new(crashfs.Dir))
		settle()
		c.expectLevels("a", "[{a 2} {b 2} {c 0}]")
		_ = stranger.halt()

		c.start("c", 2, old.dir)
		settle()
		c.expectLevels("a", "[{a 2} {b 2} {c 2}]")

		c.raise(2)
		before := c.calls.Load()
		_ = c.node("c").halt()
		c.start("c", 2, old.dir)
		settle()
		c.expectLevels("c", "[{a 2} {b 2} {c 2}]")
		if calls := c.calls.Load() - before; calls != 0 {
			t.Errorf("at the highest level, the nodes made %d calls", calls)
		}
	})
}

func TestEachNodeRelaysTheOthersVersionsAndLevels(t *testing.T) {
	withCluster(t, func(t *testing.T, c *testCluster) {
		c.found(2, 3, 1)
		for _, p := range c.peers {
			probes, err := Admin{c, p.Address}.ProbeNodes(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, p := range probes.Nodes {
				got = append(got, fmt.Sprint(p.Report.Version, "/", p.Report.Level))
			}
			if want := []string{"v2/2", "v3/3", "v1/1"}; !slices.Equal(got, want) || probes.Level() != 1 {
				t.Errorf("through node %s, the nodes are %q at level %d, want %q at level 1", p.Name, got, probes.Level(), want)
			}
		}
	})
}

func TestAnOldNodeIsAddedOnlyBesideAnotherOldOne(t *testing.T) {
	withCluster(t, func(t *testing.T, c *testCluster) {
		c.found(2, 2, 1)
		admin, d, e := Admin{c, "a:1"}, Peer{"d", "d:1"}, Peer{"e", "e:1"}
		c.peers = append(c.peers, d, e)
		c.start("d", 1, new(crashfs.Dir))
		if err := errors.Join(admin.Add(t.Context(), d), admin.Remove(t.Context(), "d"), admin.Remove(t.Context(), "c")); err != nil {
			t.Fatal(err)
		}
		waiting := c.start("e", 1, new(crashfs.Dir))
		settle()
		// The level has not risen yet, but an entry that raises it may be on its way.
		expectTooOld(t, admin.Add(t.Context(), e), "e")

		c.raise(2)
		expectTooOld(t, waiting.halt(), "e")
	})
}

func TestAnOldNodeHoldsUpTheFoundingOfANewerCluster(t *testing.T) {
	withCluster(t, func(t *testing.T, c *testCluster) {
		c.startLevel = 2
		c.found(2, 1, 2)
		expectTooOld(t, errors.New(c.node("a").report.Load().Note), "b")
		if c.node("a").ClusterID() != 0 {
			t.Error("the cluster was founded")
		}
	})
}

func TestARiseLocksOlderProgramsOut(t *testing.T) {
	withCluster(t, func(t *testing.T, c *testCluster) {
		c.found(2, 2, 2)
		behind := c.node("c")
		_ = behind.halt()
		settle()
		c.raise(2)
		for _, name := range []string{"a", "b"} {
			_, err := Open(c.config(name, 1, c.node(name).dir.Kill()))
			expectTooOld(t, err, name)

			// After a restart, it has only the snapshot to give.
			n := c.node(name)
			_ = n.halt()
			c.start(name, 2, n.dir)
		}
		behind = c.start("c", 1, behind.dir)
		settle()
		expectTooOld(t, behind.halt(), "c")
	})
}

func TestANodeCountsBeforeItsAdmissionIsCommitted(t *testing.T) {
	ms, ls := newMembers(1, Timing{}, fuzzRoster), levels{self: 1, own: 2}
	e, err := decode(changeTo(pb.ConfChangeAddLearnerNode, 4, fuzzRoster.With(store.Member{ID: 4, Name: "d", Address: "d:1", Learner: true})))
	if err != nil {
		t.Fatal(err)
	}
	ms.notePendingChange(e.Entries)
	if got := ls.of(ms.withPending()); len(got) != 4 || got[3] != (NodeLevel{"d", 0}) {
		t.Errorf("with the entry in the log, the levels are %v", got)
	}
	ms.notePendingChange([]*pb.Entry{{Index: e.Entries[0].Index}})
	if got := ls.of(ms.withPending()); len(got) != 3 {
		t.Errorf("with the entry replaced, the levels are %v", got)
	}
}

func TestARequestWithAnUnknownKeyIsRefused(t *testing.T) {
	withCluster(t, func(t *testing.T, c *testCluster) {
		c.found(2, 2, 2)
		var answer bytes.Buffer
		err := c.node("a").Answer(t.Context(), []byte(`{"op":"remove","name":"c","dry_run":true}`), &answer)
		if settle(); err != nil || !strings.Contains(answer.String(), `unknown field \"dry_run\"`) {
			t.Errorf("the answer is %q (%v)", &answer, err)
		}
		c.expectLevels("a", "[{a 2} {b 2} {c 2}]")
	})
}
