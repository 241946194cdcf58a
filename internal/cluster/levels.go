package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// firstLevel is the feature level of the first release, which does not report one.
const firstLevel = 1

// errUpgrade ends the refusal of a node whose program is too old for the cluster.
var errUpgrade = errors.New("upgrade that node")

func checkLevel(node string, level, clusterLevel int) error {
	if level < clusterLevel {
		return fmt.Errorf("the cluster is at feature level %d, but node %s can run only level %d; %w", clusterLevel, node, level, errUpgrade)
	}
	return nil
}

// levels is what the loop knows about feature levels. The Machine decides when
// the cluster's level rises; the node only tells it what the members can run.
type levels struct {
	level int // the cluster's

	// reported has, by id, the members that answered the last round of probes. A
	// silent member is left out, since it may come back as an older program.
	reported  map[uint64]int
	probing   bool
	nextProbe time.Time

	// The log's last change of membership, until it is applied. A node that it
	// admits counts as a member already, so that the level cannot rise past it.
	pendingIndex  uint64
	pendingRoster store.Roster
}

// maybeProbeLevels asks the members for their levels, while this node could run
// a higher one than the cluster's.
func (l *loop) maybeProbeLevels() {
	if l.probing || l.level >= l.config.Level || time.Now().Before(l.nextProbe) {
		return
	}
	l.probing = true
	roster := l.roster
	l.spawn(func() error {
		reported := map[uint64]int{}
		for _, p := range l.probeAll(l.ctx, peersOf(roster)) {
			if p.Report != nil {
				reported[p.Report.ID] = p.Report.Level
			}
		}
		l.post(l.ctx, func(l *loop) {
			l.reported, l.probing, l.nextProbe = reported, false, time.Now().Add(l.config.Timing.Retry)
		})
		return nil
	})
}

// notePendingChange looks at entries that are being added to the log.
func (l *loop) notePendingChange(entries []*pb.Entry) {
	for _, e := range entries {
		if e.GetIndex() <= l.pendingIndex {
			l.clearPendingChange() // a new leader has replaced the entry
		}
		if e.GetType() == pb.EntryConfChange {
			_, l.pendingRoster, _ = decodeChange(e) // it was checked when it arrived
			l.pendingIndex = e.GetIndex()
		}
	}
}

func (l *loop) clearPendingChange() { l.pendingIndex, l.pendingRoster = 0, store.Roster{} }

// memberLevels returns Status.Levels.
func (l *loop) memberLevels() []NodeLevel {
	members := slices.Clone(l.roster.Members)
	for _, m := range l.pendingRoster.Members {
		if !l.roster.Has(m.ID) {
			members = append(members, m)
		}
	}
	all := convert(members, func(m store.Member) NodeLevel {
		switch {
		case m.ID == l.id:
			return NodeLevel{m.Name, l.config.Level}
		case l.level >= l.config.Level:
			// The node no longer probes, but every member can run the cluster's level.
			return NodeLevel{m.Name, max(l.reported[m.ID], l.level)}
		}
		return NodeLevel{m.Name, l.reported[m.ID]}
	})
	slices.SortFunc(all, func(a, b NodeLevel) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// admissionLevel returns the level that a new member must be able to run. Once all
// members can run a higher level, an entry that raises it may be on its way.
func (l *loop) admissionLevel() int {
	lowest := slices.MinFunc(l.memberLevels(), func(a, b NodeLevel) int { return cmp.Compare(a.Level, b.Level) })
	return max(l.level, l.machine.Level(), lowest.Level)
}
