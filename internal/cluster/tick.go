package cluster

import (
	"time"

	"go.etcd.io/raft/v3"
)

// This file is what the loop does as time passes.

func (l *loop) tick() {
	waits, reminders := l.election.tick(l.ticks, l.view.SoftState)
	if !waits {
		l.raft.Tick()
	}
	for _, m := range reminders {
		l.send(m)
	}
	l.ticks++
	l.pace.measure(l.ticks, l.view, l.applier.applied.Load())
	if l.ticks%(electionTicks/2) == 0 && l.view.leads() {
		l.supervisor.promote()
		if l.diskStalled() {
			l.supervisor.transferToBest()
		}
	}
	if l.ticks%(4*electionTicks) == 0 && l.view.Lead == raft.None {
		l.checkRemoval()
	}
	if l.levels.beginRound() {
		l.probeLevels()
	}
	if l.node.config.Capacity != nil && l.disks.beginRound() {
		l.measureDisks()
	}
	l.publish()
}

// diskStalled reports whether a write has taken long, and the majority has gone on without it.
func (l *loop) diskStalled() bool {
	return l.writer.busyFor() > l.node.config.Timing.CutOff+l.pace.allowance() && l.supervisor.matched()[l.node.id] < l.view.commit
}

// checkRemoval finds out whether the others are silent because this node was
// removed while it was away. An id is never admitted twice.
func (l *loop) checkRemoval() {
	n, roster := l.node, l.members.roster
	n.goroutines.spawn(func() error {
		for _, p := range n.prober.probeAll(l.ctx, peersOf(roster)) {
			if r := p.Report; r != nil && r.Cluster == n.ClusterID() && r.Roster.Version > roster.Version && !r.Roster.Has(n.id) {
				return ErrRemoved
			}
		}
		return nil
	})
}

func (l *loop) probeLevels() {
	n, peers := l.node, peersOf(l.members.roster)
	n.goroutines.spawn(func() error {
		probes := n.prober.probeAll(l.ctx, peers)
		n.post(l.ctx, func(l *loop) {
			l.levels.endRound(probes)
			l.outdated.note(probes)
		})
		return nil
	})
}

// measureDisks measures this node's disk, and asks the members about theirs and their health.
func (l *loop) measureDisks() {
	n, peers := l.node, peersOf(l.members.roster)
	n.goroutines.spawn(func() error {
		n.budget.measure(n.config.Capacity)
		n.measureFree()
		l.applier.work.add(batch{}) // a disk that has shrunk may need a snapshot
		probes := n.prober.probeAll(l.ctx, peers)
		n.post(l.ctx, func(l *loop) {
			l.disks.endRound(probes, l.members.roster)
			l.health.endRound(probes, l.members.roster, time.Now(), n.config.Timing.Absent)
			n.contacts.Store(new(l.health.contacts))
		})
		return nil
	})
}

// publish brings the report up to date, and tells the machine of any change.
func (l *loop) publish() {
	n, v, roster := l.node, l.view, l.members.roster
	v.noteTime()
	leader, _ := roster.ByID(v.Lead)
	role, applied := v.role(l.members.own()), l.applier.applied.Load()
	lag := max(v.knownCommit(), applied) - applied
	last, _ := n.store.Memory.LastIndex()
	l.levels.raise(n.machine.Level())
	n.setReport(Report{
		Cluster: n.ClusterID(), ClusterLevel: l.levels.cluster, Role: role, Term: v.term, Leader: leader.Name,
		Last: last, Applied: applied, Lag: lag, Roster: roster, Note: n.note(),
	})

	s := Status{
		ID: n.id, Name: n.config.Name, Role: role, Term: v.term, Leader: v.Lead, LeaderName: leader.Name,
		Behind: l.pace.behind, Slow: l.pace.slowestCommit() > n.config.Timing.Live, Lag: lag, CutOff: v.cutOff(),
		Levels: l.levels.of(l.members.withPending()), Room: l.disks.room(roster), Concerns: l.health.concerns,
	}
	if v.leads() {
		s.Present = l.members.present(v.expectedSince)
	}
	l.observer.observe(l.ticks, s)
}
