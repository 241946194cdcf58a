package cluster

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

func hear(ms *members, id uint64) { ms.noteContact(envelope{Message: &pb.Message{From: &id}}, 0) }

func TestANewLeaderCountsSilenceFromItsElection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timing := Timing{}.withDefaults()
		ms, v := newMembers(1, timing, fuzzRoster), view{timing: timing}
		v.changeRole(raft.SoftState{Lead: 2})
		v.changeRole(raft.SoftState{Lead: 1, RaftState: raft.StateLeader})
		expect := func(want ...uint64) {
			t.Helper()
			if got := ms.present(v.expectedSince); !slices.Equal(got, want) {
				t.Errorf("after %v, the nodes %v are present, want %v", time.Since(v.leadingSince), got, want)
			}
		}
		expect(1, 2, 3)
		time.Sleep(timing.Absent - timing.Live)
		expect(1, 3) // the old leader was silent before the election
		time.Sleep(timing.Live)
		expect(1)
		hear(ms, 2)
		expect(1, 2)
	})
}

func TestARemovalThatWouldLeaveNoMajorityIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timing := Timing{}.withDefaults()
		s := supervisor{view: &view{timing: timing, leadingSince: time.Now()}, members: newMembers(1, timing, fuzzRoster)}
		const why = "without node b, only 1 of 2 voters would be up, which is no majority"
		if answer := s.remove("b"); answer.Pending != why {
			t.Errorf("a new leader answers %+v", answer)
		}
		time.Sleep(timing.Live)
		hear(s.members, 2)
		if answer := s.remove("b"); answer.Refusal != why {
			t.Errorf("a leader that has not heard from node c answers %+v", answer)
		}
	})
}
