package cluster

import (
	"testing"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

func TestANodeIsBehindOnlyIfItIsSlowerThanTheMajority(t *testing.T) {
	timing := Timing{}.withDefaults()
	limit := int(timing.Behind / timing.Tick)
	for commitTicks, want := range map[int]bool{0: true, limit: false} {
		p, v, now := pace{timing: timing}, &view{SoftState: raft.SoftState{Lead: 2}}, 0
		pass := func(ticks int, applied uint64) {
			for range ticks {
				now++
				p.measure(now, v, applied)
			}
		}
		p.noteOutgoing(&pb.Message{To: new(raft.LocalAppendThread), Entries: []*pb.Entry{{Index: new(uint64(1))}}})
		pass(commitTicks, 0)
		v.noteCommit(1)
		if pass(2*limit, 0); p.behind != want {
			t.Errorf("after a commit of %d ticks, it is behind: %t", commitTicks, p.behind)
		}
		if pass(1, 1); p.behind != want {
			t.Errorf("after a commit of %d ticks and catching up late, it is behind: %t", commitTicks, p.behind)
		}
		v.noteCommit(2)
		if pass(1, 2); p.behind {
			t.Errorf("after a commit of %d ticks and a prompt entry, it is behind", commitTicks)
		}
	}
}
