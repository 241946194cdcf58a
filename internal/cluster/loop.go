package cluster

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// An election takes many short ticks, so that two followers seldom stand at once.
const (
	heartbeatTicks = 3
	electionTicks  = 20
)

// A loop is the state of the goroutine that runs raft.
type loop struct {
	*Node
	ctx     context.Context
	raft    *raft.RawNode
	writes  *queue[write]
	applier *applier

	// The roster changes as entries are handed to the applier, not as it runs them.
	roster   store.Roster
	contacts map[uint64]*contact
	view
	election
	pace
	levels
	capacities

	postponed postponed

	fetching bool
	fetched  *store.Snapshot // set while raft accepts or declines it

	writingSince atomic.Pointer[time.Time] // nil while the writer is idle
	promoteAt    uint64                    // the index that a learner must reach
}

func (n *Node) runLoop(ctx context.Context) (err error) {
	defer recoverRaftPanic(&err)
	snapshot := n.store.Snapshot()
	l := &loop{Node: n, ctx: ctx, writes: newQueue[write](), contacts: map[uint64]*contact{}}
	l.applier = &applier{node: n, ctx: ctx, work: newQueue[batch](), writes: l.writes}
	l.leaderSeenAt, l.observed = time.Now(), n.joining
	l.level = snapshot.Level
	l.setRoster(snapshot.Roster)
	l.applier.work.add(batch{restore: snapshot})
	l.raft, err = raft.NewRawNode(&raft.Config{
		ID: n.id, Storage: n.store.Memory, Logger: raftLogger{n.config.Log},
		ElectionTick: electionTicks, HeartbeatTick: heartbeatTicks,
		AsyncStorageWrites: true, PreVote: true, CheckQuorum: true, StepDownOnRemoval: true,
		MaxSizePerMsg: maxBatch, MaxInflightMsgs: 1024, MaxInflightBytes: maxInflight(n.config.MemoryLimit),
		MaxCommittedSizePerReady: 4 * maxBatch, MaxUncommittedEntriesSize: 128 * maxBatch,
	})
	if err != nil {
		return err
	}
	l.term, l.commit = l.raft.BasicStatus().GetTerm(), l.raft.BasicStatus().GetCommit()
	n.spawn(func() error { return l.writes.serve(ctx, n, l.write) })
	n.spawn(func() error { return l.applier.work.serve(ctx, n, l.applier.run) })
	l.run()
	return nil
}

func (l *loop) run() {
	interval := l.config.Timing.Tick
	nextTick, timer := time.Now().Add(interval), time.NewTimer(interval)
	defer timer.Stop()
	for l.await(l.ctx, l.wake, timer.C) {
		if late := time.Since(nextTick); late >= 0 {
			// Ticks that a stall has missed are dropped.
			nextTick = nextTick.Add(late.Truncate(interval) + interval)
			timer.Reset(time.Until(nextTick))
			l.tick()
		}
		// All waiting work goes into one round of raft, and so into one write.
		for range len(l.tasks) {
			(<-l.tasks)(l)
		}
		l.offerPostponed()
		for range len(l.inbox) {
			l.receive(<-l.inbox)
		}
		if len(l.proposals) > 0 {
			l.propose(<-l.proposals)
		}
		l.advance()
	}
}

func (l *loop) tick() {
	l.tickRaft()
	l.ticks++
	l.measurePace()
	if l.ticks%(electionTicks/2) == 0 && l.leads() {
		l.promote()
		if l.diskStalled() {
			l.handOver()
		}
	}
	if l.ticks%(4*electionTicks) == 0 && l.leader == raft.None {
		l.checkRemoval()
	}
	l.maybeProbeLevels()
	l.maybeMeasure()
	l.publish()
}

// advance hands out the work that raft has. No part of it waits for another, so a
// leader sends entries while it syncs them, and a slow disk delays no heartbeat.
func (l *loop) advance() {
	for l.raft.HasReady() {
		ready := l.raft.Ready()
		if ready.HardState != nil {
			l.term, l.commit = ready.GetTerm(), ready.GetCommit()
		}
		if ready.SoftState != nil {
			l.changeRole(*ready.SoftState)
		}
		for _, m := range ready.Messages {
			l.noteVotes(m)
			l.notePace(m)
			switch m.GetTo() {
			case raft.LocalAppendThread:
				preVotes := takePreVotes(m)
				l.save(m)
				l.deliver(preVotes)
			case raft.LocalApplyThread:
				l.apply(m)
			default:
				l.send(m)
			}
		}
		if ready.SoftState != nil {
			l.publish()
		}
	}
}

// deliver passes on the messages that waited for a write or for the machine.
func (l *loop) deliver(messages []*pb.Message) {
	for _, m := range messages {
		if m == l.unsynced {
			l.unsynced = nil
		}
		if m.GetTo() == l.id {
			l.step(m)
		} else {
			l.send(m)
		}
	}
}

// step ignores raft's errors: each means only that a message was dropped.
func (l *loop) step(m *pb.Message) { _ = l.raft.Step(m) }

func (l *loop) send(m *pb.Message) {
	if m.GetType() == pb.MsgSnap {
		// The message only offers a snapshot. Reporting a failure makes raft repeat the
		// offer until the node has downloaded the data.
		l.raft.ReportSnapshot(m.GetTo(), raft.SnapshotFailure)
	}
	to := l.contacts[m.GetTo()]
	if to == nil {
		return
	}
	self, _ := l.roster.ByID(l.id)
	message, err := envelope{l.ClusterID(), l.commit, self.Address, m}.encode()
	if err != nil {
		l.stop(fmt.Errorf("cannot encode a message: %w", err))
		return
	}
	l.config.Transport.Send(to.address, message, m.GetType() != pb.MsgApp && m.GetType() != pb.MsgProp)
}

func (l *loop) receive(e envelope) {
	l.noteContact(e)
	l.noteVoter(e.Message)
	switch e.GetType() {
	case pb.MsgPreVote:
		// A node that is syncing its vote helps to start no other election.
		if l.unsynced == nil {
			l.step(e.Message)
		}
	case pb.MsgProp:
		if l.leads() {
			l.offer(e.Entries)
		}
	case pb.MsgSnap:
		l.fetch(e.Message)
	case pb.MsgApp:
		if len(e.Entries) == 0 || !l.mustWait(e.Entries) {
			l.step(e.Message)
		}
	default:
		l.step(e.Message)
	}
}
