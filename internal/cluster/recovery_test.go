package cluster

import (
	"context"
	"errors"
	"strings"
	"testing"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
	"beanpole/internal/test/crashfs"
)

func TestTheLastNodeLeadsAfterACrashThatFollowsARemoval(t *testing.T) {
	withCluster(t, func(t *testing.T, c *testCluster) {
		c.peers = c.peers[:2]
		c.found(1, 1)
		admin := Admin{c, "a:1"}
		if err := errors.Join(admin.Transfer(t.Context(), "a"), admin.Remove(t.Context(), "b")); err != nil {
			t.Fatal(err)
		}
		settle()
		dir := c.node("a").dir.PowerCut(1) // a clean stop would write the commit index
		_, _ = c.node("a").halt(), c.node("b").halt()

		a := c.start("a", 1, dir)
		settle()
		if r := a.report.Load(); r.Role != roleLeader || len(r.Roster.Members) != 1 {
			t.Errorf("node a is a %s among %d", r.Role, len(r.Roster.Members))
		}
	})
}

func TestOnlyALossOfEntriesBringsTheAdviceToEmptyTheDirectory(t *testing.T) {
	const advice = "empty directory"
	err := withNode(t, false, func(n *Node) { _ = n.Receive(fromB(pb.MsgHeartbeat, &pb.Message{Commit: new(uint64(9))})) })
	if err == nil || !strings.Contains(err.Error(), advice) {
		t.Errorf("a commit past the log's end gave %v", err)
	}

	err = withNode(t, false, func(n *Node) {
		n.post(context.Background(), func(l *loop) {
			l.step(&pb.Message{Type: pb.MsgStorageApplyResp.Enum(), From: new(raft.LocalApplyThread), Entries: []*pb.Entry{{Index: new(uint64(9))}}})
		})
	})
	if err == nil || strings.Contains(err.Error(), advice) || !strings.Contains(err.Error(), "keep this node's directory (raft says: applied(9)") {
		t.Errorf("another broken invariant gave %v", err)
	}
}

func TestADamagedSnapshotIsReplacedForANodeThatNeedsIt(t *testing.T) {
	flip := func(at func(size int64) int64) func(*crashfs.Dir, string) error {
		return func(dir *crashfs.Dir, name string) error {
			data := dir.Files()[name]
			offset := at(int64(len(data)))
			f, err := dir.Open(name)
			if err != nil {
				return err
			}
			_, err = f.WriteAt([]byte{data[offset] ^ 4}, offset)
			return errors.Join(err, f.Close())
		}
	}
	for name, damage := range map[string]func(*crashfs.Dir, string) error{
		"a bit of the state":  flip(func(size int64) int64 { return size - 9 }),
		"a bit of the format": flip(func(int64) int64 { return 8 }),
		"missing":             (*crashfs.Dir).Remove,
		"cut short": func(dir *crashfs.Dir, name string) error {
			f, err := dir.Open(name)
			if err != nil {
				return err
			}
			return errors.Join(f.Truncate(40), f.Close())
		},
	} {
		t.Run(name, func(t *testing.T) {
			withCluster(t, func(_ *testing.T, c *testCluster) { c.catchUpDespite(damage) })
		})
	}
}

func (c *testCluster) catchUpDespite(damage func(dir *crashfs.Dir, name string) error) {
	c.snapshotFloor = 1 // so the snapshot is at the log's end, and its replacement too
	c.found(2, 2, 2)
	if err := (Admin{c, "a:1"}).Transfer(c.t.Context(), "a"); err != nil {
		c.t.Fatal(err)
	}
	leader, behind := c.node("a"), c.node("c")
	_ = behind.halt()
	c.raise(1)
	c.raise(2)
	for name := range leader.dir.Files() {
		if store.IsSnapshot(name) {
			if err := damage(leader.dir, name); err != nil {
				c.t.Fatal(err)
			}
		}
	}
	behind = c.start("c", 2, behind.dir)
	settle()
	if err := behind.halt(); err != nil || behind.state.Level() != 2 {
		c.t.Errorf("the node has not caught up (%v)", err)
	}
	if err := leader.halt(); err != nil || strings.Count(leader.log.String(), "writing a new one") != 1 {
		c.t.Errorf("the leader ended with %v, and logged:\n%s", err, &leader.log)
	}
	leader = c.start("a", 2, leader.dir)
	settle()
	if err := leader.halt(); err != nil || leader.state.Level() != 2 {
		c.t.Errorf("the leader does not start from its new snapshot (%v)", err)
	}
}
