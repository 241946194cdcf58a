package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"beanpole/internal/cluster/store"
	"beanpole/internal/test/crashfs"
)

const fuzzCluster = 99

var tick = Timing{}.withDefaults().Tick

var fuzzRoster = store.Roster{Version: 1, Members: []store.Member{
	{ID: 1, Name: "a", Address: "127.0.0.1:1"}, {ID: 2, Name: "b", Address: "127.0.0.1:2"}, {ID: 3, Name: "c", Address: "127.0.0.1:3"},
}}

// A noop is a Transport that reaches nobody, and a Machine without state.
type noop struct{}

func (noop) Send(string, []byte, bool)                                   {}
func (noop) Call(context.Context, string, []byte) (io.ReadCloser, error) { return nil, io.EOF }
func (noop) Apply([]Entry) error                                         { return nil }
func (noop) Restore(io.Reader) error                                     { return nil }
func (noop) Now() int64                                                  { return 0 }
func (noop) Level() int                                                  { return 1 }
func (noop) Size() int64                                                 { return 0 }
func (noop) Note() string                                                { return "" }
func (noop) Observe(Status)                                              {}
func (noop) Snapshot() (func(io.Writer) error, error)                    { return noState, nil }

func noState(io.Writer) error { return nil }

// fromB returns a message from node b to node a.
func fromB(kind pb.MessageType, m *pb.Message) []byte {
	m.Type, m.From, m.To = kind.Enum(), new(uint64(2)), new(uint64(1))
	if m.Term == nil && kind != pb.MsgProp {
		m.Term = new(uint64(2))
	}
	p, _ := envelope{fuzzCluster, 1, "127.0.0.1:2", m}.encode()
	return p
}

func appendOne(kind pb.EntryType, data []byte) []byte {
	one, two := new(uint64(1)), new(uint64(2))
	return fromB(pb.MsgApp, &pb.Message{Index: one, LogTerm: one, Commit: two, Entries: []*pb.Entry{{Index: two, Term: two, Type: kind.Enum(), Data: data}}})
}

func changeTo(kind pb.ConfChangeType, id uint64, next store.Roster) []byte {
	text, _ := json.Marshal(next)
	data, _ := proto.Marshal(&pb.ConfChange{Type: kind.Enum(), NodeId: &id, Context: text})
	return appendOne(pb.EntryConfChange, data)
}

// foundedStore returns the store of node a in a new cluster.
func foundedStore(t *testing.T, dir *crashfs.Dir) *store.Store {
	t.Helper()
	s, err := store.Open(dir, 4096)
	if err != nil {
		t.Fatal(err)
	}
	first, err := s.Write(store.Meta{Cluster: fuzzCluster, Index: 1, Term: 1, Roster: fuzzRoster}, noState)
	if err := errors.Join(err, s.Identify(1, "a"), s.Install(first)); err != nil {
		t.Fatal(err)
	}
	return s
}

// withNode runs node a on a fake clock, and returns why it stopped, if it did.
func withNode(t *testing.T, leads bool, use func(*Node)) (stopped error) {
	synctest.Test(t, func(t *testing.T) {
		dir := new(crashfs.Dir)
		if err := foundedStore(t, dir).Close(); err != nil {
			t.Fatal(err)
		}
		n, err := Open(Config{Name: "a", Dir: dir, Transport: noop{}, Log: zerolog.Nop(), SnapshotFloor: 1})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		done := make(chan error, 1)
		go func() { done <- n.Run(ctx, noop{}) }()
		if leads {
			time.Sleep(2 * electionTicks * tick)
			for _, vote := range []pb.MessageType{pb.MsgPreVoteResp, pb.MsgVoteResp} {
				_ = n.Receive(fromB(vote, new(pb.Message)))
				synctest.Wait()
			}
			if role := n.report.Load().Role; role != roleLeader {
				t.Fatalf("with a majority of votes, the node is a %s", role)
			}
		}
		use(n)
		time.Sleep(2 * time.Second)
		cancel()
		stopped = <-done
	})
	return stopped
}

// FuzzPeer gives a follower or a leader a message and a request. Raft trusts its
// peers, so a lie may stop the node with an error, but nothing may crash or hang it.
func FuzzPeer(f *testing.F) {
	stamped, far := make([]byte, stampLen+1), new(uint64(50))
	requests := []string{
		`{"op":"survey"}`, `{"op":"snapshot"}`, `{"op":"remove","name":"c"}`, `{"op":"transfer","name":"b"}`,
		`{"op":"add","name":"d","address":"127.0.0.1:4"}`,
	}
	for i, message := range [][]byte{
		appendOne(pb.EntryNormal, stamped),
		changeTo(pb.ConfChangeRemoveNode, 3, fuzzRoster.Without(3)),
		changeTo(pb.ConfChangeRemoveNode, 2, fuzzRoster.Without(3)),
		changeTo(pb.ConfChangeAddNode, 4, fuzzRoster.Without(1)),
		changeTo(-1, 3, fuzzRoster.Without(3)),
		fromB(pb.MsgProp, &pb.Message{Entries: []*pb.Entry{{Data: stamped}}}),
		fromB(pb.MsgAppResp, &pb.Message{Index: new(uint64(2))}),
		fromB(pb.MsgAppResp, &pb.Message{Index: far}),
		fromB(pb.MsgAppResp, &pb.Message{Index: far, Reject: new(true), RejectHint: far}),
		fromB(pb.MsgHeartbeat, &pb.Message{Commit: far}),
		fromB(pb.MsgHeartbeatResp, new(pb.Message)),
		fromB(pb.MsgVote, &pb.Message{Term: far, Index: far, LogTerm: far}),
		fromB(pb.MsgTimeoutNow, new(pb.Message)),
		fromB(pb.MsgSnap, new(pb.Message)),
		fromB(pb.MsgSnap, &pb.Message{Snapshot: store.Meta{Index: 9, Term: 2, Roster: fuzzRoster}.Raft()}),
	} {
		f.Add(false, message, []byte(requests[i%len(requests)]))
		f.Add(true, message, []byte(requests[i%len(requests)]))
	}
	f.Fuzz(func(t *testing.T, leads bool, message, request []byte) {
		var refusal error
		stopped := withNode(t, leads, func(n *Node) {
			refusal = n.Receive(message)
			synctest.Wait()
			_ = n.Answer(context.Background(), request, io.Discard)
		})
		if refusal != nil && stopped != nil {
			t.Fatalf("the node refused the message (%v), and yet stopped: %v", refusal, stopped)
		}
	})
}

func TestInvalidMessagesAreRefused(t *testing.T) {
	foreign := fromB(pb.MsgHeartbeat, new(pb.Message))
	foreign[0]++
	const emptyEntry = "\x3a\x00"
	bad := map[string][]byte{
		"nothing":               nil,
		"another cluster's":     foreign,
		"a local kind":          fromB(pb.MsgStorageAppendResp, new(pb.Message)),
		"no term":               fromB(pb.MsgHeartbeat, &pb.Message{Term: new(uint64(0))}),
		"an unstamped proposal": fromB(pb.MsgProp, &pb.Message{Entries: []*pb.Entry{{Data: []byte("x")}}}),
		"a long proposal":       fromB(pb.MsgProp, &pb.Message{Entries: []*pb.Entry{{Data: make([]byte, stampLen+MaxProposal+1)}}}),
		"a proposed change":     fromB(pb.MsgProp, &pb.Message{Entries: []*pb.Entry{{Type: pb.EntryConfChange.Enum(), Data: make([]byte, 9)}}}),
		"a gap":                 fromB(pb.MsgApp, &pb.Message{Entries: []*pb.Entry{{Index: new(uint64(5))}}}),
		"a roster of nobody":    changeTo(pb.ConfChangeRemoveNode, 3, store.Roster{Version: 2}),
		"an unknown change":     changeTo(-1, 3, fuzzRoster.Without(3)),
		"an unknown roster key": bytes.Replace(changeTo(pb.ConfChangeRemoveNode, 3, fuzzRoster.Without(3)), []byte("learner"), []byte("witness"), 1),
		"nested messages":       fromB(pb.MsgHeartbeat, &pb.Message{Responses: []*pb.Message{{}}}),
		"a stray snapshot":      fromB(pb.MsgHeartbeat, &pb.Message{Snapshot: &pb.Snapshot{Data: make([]byte, 2*MaxRequest)}}),
		"countless entries":     append(fromB(pb.MsgApp, new(pb.Message)), bytes.Repeat([]byte(emptyEntry), 1<<20)...),
	}
	stopped := withNode(t, false, func(n *Node) {
		for name, message := range bad {
			if n.Receive(message) == nil {
				t.Errorf("%s is taken", name)
			}
		}
		err := n.Receive(appendOne(pb.EntryNormal, make([]byte, stampLen)))
		if time.Sleep(2 * tick); err != nil || n.report.Load().Applied != 2 {
			t.Errorf("after a valid message (%v), the report is %+v", err, n.report.Load())
		}
	})
	if stopped != nil {
		t.Error(stopped)
	}
}
