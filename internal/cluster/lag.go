package cluster

import (
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

const (
	// commitsAllowed is how many of the cluster's commits a node may lag by, beside a
	// fixed time. A write that starts a segment or drops old ones takes several syncs.
	commitsAllowed = 8
	// paceTicks is the least time for which the slowest commit is remembered.
	paceTicks = 60 * electionTicks
	// maxMarks bounds the memory of a stopwatch whose entries never finish.
	maxMarks = 4096
)

// A stopwatch times the entries of the log from one stage to the next. It counts in
// ticks, so the time for which a process was frozen does not count.
type stopwatch struct {
	started uint64 // the highest index that has reached the first stage
	marks   []mark
}

// A mark says that the entries up to an index had reached the first stage by a tick.
type mark struct {
	index uint64
	tick  int
}

// read is told how far the two stages have come. It returns the age of the oldest
// entry that was unfinished until now, and whether that entry has finished.
func (s *stopwatch) read(now int, started, finished uint64) (age int, done bool) {
	if started > s.started {
		if len(s.marks) < maxMarks {
			s.marks = append(s.marks, mark{tick: now})
		}
		s.started, s.marks[len(s.marks)-1].index = started, started
	}
	if len(s.marks) == 0 {
		return 0, false
	}
	age = now - s.marks[0].tick
	for len(s.marks) > 0 && s.marks[0].index <= finished {
		s.marks, done = s.marks[1:], true
	}
	return age, done
}

// A pace compares this node's speed with the majority's, which tells a slow node
// from a slow cluster.
type pace struct {
	received, runnable uint64 // the last entries that went to the writer and to the applier
	installed          uint64 // the index of the last snapshot from a leader

	commitTime stopwatch // from an entry's arrival here until a majority has it
	commitTerm uint64
	slowest    [2]int // the longest commits of this period and of the last

	lagTime stopwatch // from then until this node can run it
	behind  bool
}

// notePace looks at a message that raft hands out.
func (l *loop) notePace(m *pb.Message) {
	switch n := len(m.Entries); {
	case n > 0 && m.GetTo() == raft.LocalAppendThread:
		l.received = m.Entries[n-1].GetIndex()
	case n > 0 && m.GetTo() == raft.LocalApplyThread:
		l.runnable = m.Entries[n-1].GetIndex()
	}
	if m.Snapshot != nil && m.GetTo() == raft.LocalAppendThread {
		l.installed = m.Snapshot.GetMetadata().GetIndex()
	}
}

// measurePace decides, at each tick, whether the node is behind.
func (l *loop) measurePace() {
	commit := max(l.commit, l.leaderCommit)
	if l.ticks%paceTicks == 0 {
		l.slowest = [2]int{0, l.slowest[0]}
	}
	if l.leader == raft.None || l.term != l.commitTerm {
		// An entry that waits for an election says nothing of the disks, and may be replaced.
		l.commitTime, l.commitTerm = stopwatch{}, l.term
	}
	age, _ := l.commitTime.read(l.ticks, l.received, commit)
	l.slowest[0] = max(l.slowest[0], age)

	// An entry that is slow to run is so on every node, and is not held against this
	// one. A snapshot that is slow to read is.
	reached := l.applier.applied.Load()
	if reached >= l.installed {
		reached = max(reached, l.runnable)
	}
	age, done := l.lagTime.read(l.ticks, commit, reached)
	switch lag, limit := time.Duration(age)*l.config.Timing.Tick, l.config.Timing.Behind+l.allowance(); {
	case lag > limit:
		l.behind = true
	case done && lag < limit/4:
		// Catching up is not enough, since a slow node does that whenever the cluster is idle.
		l.behind = false
	}
}

// slowestCommit returns the longest that an entry has lately waited for a majority.
func (l *loop) slowestCommit() time.Duration {
	return time.Duration(max(l.slowest[0], l.slowest[1])) * l.config.Timing.Tick
}

// allowance is what a node's limits grow by because the whole cluster is slow.
func (l *loop) allowance() time.Duration { return commitsAllowed * l.slowestCommit() }

// diskStalled reports whether a write has taken long, and the majority has gone on without it.
func (l *loop) diskStalled() bool {
	since := l.writingSince.Load()
	return since != nil && time.Since(*since) > l.config.Timing.CutOff+l.allowance() && l.matched()[l.id] < l.commit
}
