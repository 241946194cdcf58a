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
	timing Timing

	received, runnable uint64 // the last entries that went to the writer and to the applier
	installed          uint64 // the index of the last snapshot from a leader

	commitTime stopwatch // from an entry's arrival here until a majority has it
	commitTerm uint64
	slowest    [2]int // the longest commits of this period and of the last

	lagTime stopwatch // from then until this node can run it
	behind  bool
}

// noteOutgoing looks at a message that raft hands out.
func (p *pace) noteOutgoing(m *pb.Message) {
	switch n := len(m.Entries); {
	case n > 0 && m.GetTo() == raft.LocalAppendThread:
		p.received = m.Entries[n-1].GetIndex()
	case n > 0 && m.GetTo() == raft.LocalApplyThread:
		p.runnable = m.Entries[n-1].GetIndex()
	}
	if m.Snapshot != nil && m.GetTo() == raft.LocalAppendThread {
		p.installed = m.Snapshot.GetMetadata().GetIndex()
	}
}

// measure decides, at each tick, whether the node is behind.
func (p *pace) measure(now int, v *view, applied uint64) {
	commit := v.knownCommit()
	if now%paceTicks == 0 {
		p.slowest = [2]int{0, p.slowest[0]}
	}
	if v.Lead == raft.None || v.term != p.commitTerm {
		// An entry that waits for an election says nothing of the disks, and may be replaced.
		p.commitTime, p.commitTerm = stopwatch{}, v.term
	}
	age, _ := p.commitTime.read(now, p.received, commit)
	p.slowest[0] = max(p.slowest[0], age)

	// An entry that is slow to run is so on every node, and is not held against this
	// one. A snapshot that is slow to read is.
	reached := applied
	if reached >= p.installed {
		reached = max(reached, p.runnable)
	}
	age, done := p.lagTime.read(now, commit, reached)
	switch lag, limit := time.Duration(age)*p.timing.Tick, p.timing.Behind+p.allowance(); {
	case lag > limit:
		p.behind = true
	case done && lag < limit/4:
		// Catching up is not enough, since a slow node does that whenever the cluster is idle.
		p.behind = false
	}
}

// slowestCommit returns the longest that an entry has lately waited for a majority.
func (p *pace) slowestCommit() time.Duration {
	return time.Duration(max(p.slowest[0], p.slowest[1])) * p.timing.Tick
}

// allowance is what a node's limits grow by because the whole cluster is slow.
func (p *pace) allowance() time.Duration { return commitsAllowed * p.slowestCommit() }
