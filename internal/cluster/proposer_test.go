package cluster

import (
	"reflect"
	"slices"
	"testing"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

func TestALeaderWithoutRoomKeepsProposalsInOrder(t *testing.T) {
	var taken []Entry
	full := true
	p := proposer{
		view: &view{SoftState: raft.SoftState{RaftState: raft.StateLeader}}, memory: new(logMemory),
		mustWait: func([]*pb.Entry) bool { return full },
		now:      func() int64 { return 7 },
		step:     func(m *pb.Message) error { taken = proposed(taken, m.Entries); return nil },
	}
	propose := func(text string) { p.offer([]*pb.Entry{{Data: append(make([]byte, stampLen), text...)}}) }
	propose("a")
	p.offerPostponed()
	full = false
	propose("b")
	if len(taken) > 0 || p.memory.unstored.Load() == 0 {
		t.Fatalf("raft has %v, and %d bytes are charged", taken, p.memory.unstored.Load())
	}
	p.offerPostponed()
	if want := []Entry{{0, 7, []byte("a")}, {0, 7, []byte("b")}}; !reflect.DeepEqual(taken, want) {
		t.Errorf("raft has %v, want %v", taken, want)
	}

	full = true
	propose("c")
	p.view.changeRole(raft.SoftState{})
	if p.offerPostponed(); len(taken) != 2 || p.memory.unstored.Load() != 0 {
		t.Errorf("as a follower, it has offered %v, and %d bytes are charged", taken, p.memory.unstored.Load())
	}
}

func TestProposalsGoInBatchesOfLimitedSize(t *testing.T) {
	var batches []int
	p := proposer{view: new(view), step: func(m *pb.Message) error { batches = append(batches, len(m.Entries)); return nil }}
	proposals := make(chan []byte, 4)
	for _, size := range []int{2 * maxBatch, maxBatch / 2, maxBatch / 2, stampLen} {
		proposals <- make([]byte, size)
	}
	p.drain(proposals)
	if p.drain(proposals); !slices.Equal(batches, []int{1, 2, 1}) {
		t.Errorf("the batches have %v entries", batches)
	}
}
