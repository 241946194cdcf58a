package cluster

import (
	"context"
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

// A loop is the goroutine that runs raft. It passes events between raft and the parts.
type loop struct {
	node  *Node
	ctx   context.Context
	raft  *raft.RawNode
	ticks int

	view       *view
	members    *members
	election   election
	pace       pace
	levels     levels
	disks      disks
	health     health
	observer   observer
	supervisor supervisor
	throttle   *throttle
	proposer   proposer
	read       read
	lastWrite  lastWrite
	downloader *downloader
	outdated   outdatedNodes

	// These have goroutines of their own.
	writer  *writer
	applier *applier
}

func (n *Node) runLoop(ctx context.Context) (err error) {
	defer recoverRaftPanic(&err)
	raw, err := raft.NewRawNode(&raft.Config{
		ID: n.id, Storage: n.store.Memory, Logger: raftLogger{n.config.Log},
		ElectionTick: electionTicks, HeartbeatTick: heartbeatTicks,
		AsyncStorageWrites: true, PreVote: true, CheckQuorum: true, StepDownOnRemoval: true,
		MaxSizePerMsg: maxBatch, MaxInflightMsgs: 1024, MaxInflightBytes: maxInflight(n.config.MemoryLimit),
		MaxCommittedSizePerReady: 4 * maxBatch, MaxUncommittedEntriesSize: 128 * maxBatch,
	})
	if err != nil {
		return err
	}
	l, g := newLoop(ctx, n, raw), n.goroutines
	g.spawn(func() error { return l.writer.work.serve(ctx, g, l.writer.run) })
	g.spawn(func() error { return l.applier.work.serve(ctx, g, l.applier.run) })
	l.run()
	return nil
}

func newLoop(ctx context.Context, n *Node, raw *raft.RawNode) *loop {
	snapshot, timing := n.store.Snapshot(), n.config.Timing
	l := &loop{
		node: n, ctx: ctx, raft: raw,
		view:       &view{timing: timing, leaderSeenAt: time.Now()},
		members:    newMembers(n.id, timing, snapshot.Roster),
		election:   election{self: n.id},
		pace:       pace{timing: timing},
		levels:     levels{self: n.id, own: n.config.Level, cluster: snapshot.Level, pause: timing.Retry},
		disks:      disks{self: n.id, timing: timing, budget: &n.budget, reported: map[uint64]reportedDisk{}},
		observer:   observer{machine: n.machine, log: n.config.Log, last: n.joining},
		read:       read{id: randomID()},
		downloader: n.downloader(),
		outdated:   outdatedNodes{log: n.config.Log, ids: map[uint64]bool{}},
	}
	l.view.noteState(raw.BasicStatus().HardState)
	l.supervisor = supervisor{raft: raw, view: l.view, members: l.members}

	batches, writes := newQueue[batch](), newQueue[write]()
	respond := func(responses []*pb.Message) { n.post(ctx, func(l *loop) { l.deliver(responses) }) }
	snapshots := &snapshotter{
		ctx: ctx, config: &n.config, store: n.store, machine: n.machine, memory: &n.memory, budget: &n.budget,
		goroutines: n.goroutines, batches: batches, writes: writes,
	}
	l.writer = &writer{
		ctx: ctx, config: &n.config, store: n.store, memory: &n.memory, budget: &n.budget,
		goroutines: n.goroutines, work: writes, compact: snapshots.compact, respond: respond,
	}
	l.applier = &applier{ctx: ctx, machine: n.machine, work: batches, snapshots: snapshots, respond: respond}
	l.throttle = &throttle{view: l.view, store: n.store, memory: &n.memory, budget: &n.budget, snapshots: snapshots, applied: &l.applier.applied}
	l.proposer = proposer{self: n.id, view: l.view, memory: &n.memory, mustWait: l.throttle.mustWait, now: n.machine.Now, step: raw.Step}
	batches.add(batch{restore: snapshot})
	return l
}

func (l *loop) run() {
	n := l.node
	interval := n.config.Timing.Tick
	nextTick, timer := time.Now().Add(interval), time.NewTimer(interval)
	defer timer.Stop()
	for n.goroutines.await(l.ctx, n.wake, timer.C) {
		if late := time.Since(nextTick); late >= 0 {
			// Ticks that a stall has missed are dropped.
			nextTick = nextTick.Add(late.Truncate(interval) + interval)
			timer.Reset(time.Until(nextTick))
			l.tick()
		}
		// All waiting work goes into one round of raft, and so into one write.
		for range len(n.tasks) {
			(<-n.tasks)(l)
		}
		l.proposer.offerPostponed()
		for range len(n.inbox) {
			l.receive(<-n.inbox)
		}
		l.proposer.drain(n.proposals)
		l.advance(nil)
		l.maybeFinishRead()
	}
}

// advance hands out the work that raft has. No part of it waits for another, so a
// leader sends entries while it syncs them, and a slow disk delays no heartbeat.
// If raft has just been offered a snapshot, fetched is that one.
func (l *loop) advance(fetched *store.Snapshot) {
	for l.raft.HasReady() {
		ready := l.raft.Ready()
		if ready.HardState != nil {
			l.view.noteState(ready.HardState)
		}
		if ready.SoftState != nil {
			l.view.changeRole(*ready.SoftState)
		}
		l.noteReadStates(ready.ReadStates)
		for _, m := range ready.Messages {
			l.election.noteOutgoing(m)
			l.pace.noteOutgoing(m)
			switch m.GetTo() {
			case raft.LocalAppendThread:
				preVotes := takePreVotes(m)
				l.save(m, fetched)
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

// save passes raft's request to store something to the writer.
func (l *loop) save(m *pb.Message, fetched *store.Snapshot) {
	w := write{message: m}
	if l.lastWrite.trim(m, l.ticks) {
		l.writer.work.addForLater(w)
		return
	}
	if m.Snapshot != nil {
		w.install = fetched.Hold()
		l.members.restore(fetched.Roster)
		l.applier.work.add(batch{restore: fetched.Hold()})
	}
	l.members.notePendingChange(m.Entries)
	l.writer.add(w)
}

// apply passes committed entries to the applier.
func (l *loop) apply(m *pb.Message) {
	for _, e := range m.Entries {
		if e.GetType() == pb.EntryNormal {
			continue
		}
		if err := l.applyChange(e); err != nil {
			l.node.goroutines.stop(err)
		}
	}
	l.applier.work.add(batch{message: m, roster: l.members.roster})
}

func (l *loop) applyChange(e *pb.Entry) error {
	change, m, err := l.members.apply(e)
	if change == nil {
		return err
	}
	stays := l.members.roster.Has(m.ID)
	l.node.config.Log.Info().Str("node", m.Name).Str("address", m.Address).Bool("member", stays).Bool("votes", stays && !m.Learner).
		Msg("the membership has changed")
	l.raft.ApplyConfChange(change)
	// The commit index is written now. Otherwise the node could restart with the old
	// roster, of which no majority may be left to tell it about the new one.
	l.writer.add(write{commit: true})
	if !l.members.roster.Has(l.node.id) {
		return ErrRemoved
	}
	return nil
}
