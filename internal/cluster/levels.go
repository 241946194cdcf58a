package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"beanpole/internal/cluster/store"
)

// firstLevel is the lowest feature level.
const firstLevel = 1

// errUpgrade ends the refusal of a node whose program is too old for the cluster.
var errUpgrade = errors.New("upgrade that node")

func checkLevel(node string, level, clusterLevel int) error {
	if level < clusterLevel {
		return fmt.Errorf("the cluster is at feature level %d, but node %s can run only level %d; %w", clusterLevel, node, level, errUpgrade)
	}
	return nil
}

// levels knows the feature levels that the members can run. The Machine decides when
// the cluster's level rises; the node only tells it what the members can run.
type levels struct {
	self    uint64
	own     int // the highest that this node can run
	cluster int
	pause   time.Duration

	// reported has, by id, the members that answered the last round of probes. A
	// silent member is left out, since it may come back as an older program.
	reported map[uint64]int
	poll     poll
}

func (ls *levels) raise(level int) { ls.cluster = max(ls.cluster, level) }

// beginRound reports whether to ask the members now. That goes on for as long as this
// node could run a higher level than the cluster's.
func (ls *levels) beginRound() bool { return ls.cluster < ls.own && ls.poll.begin() }

func (ls *levels) endRound(probes []Probe) {
	ls.reported = map[uint64]int{}
	for _, p := range probes {
		if p.Report != nil {
			ls.reported[p.Report.ID] = p.Report.Level
		}
	}
	ls.poll.end(ls.pause)
}

// of returns Status.Levels. A node that the log admits must be among the members
// already, so that the level cannot rise past it.
func (ls *levels) of(members []store.Member) []NodeLevel {
	all := make([]NodeLevel, len(members))
	for i, m := range members {
		level := ls.reported[m.ID]
		switch {
		case m.ID == ls.self:
			level = ls.own
		case ls.cluster >= ls.own:
			// The node no longer probes, but every member can run the cluster's level.
			level = max(level, ls.cluster)
		}
		all[i] = NodeLevel{m.Name, level}
	}
	slices.SortFunc(all, func(a, b NodeLevel) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// admission returns the level that a new member must be able to run. Once all
// members can run a higher level, an entry that raises it may be on its way.
func (ls *levels) admission(members []store.Member, machineLevel int) int {
	lowest := slices.MinFunc(ls.of(members), func(a, b NodeLevel) int { return cmp.Compare(a.Level, b.Level) })
	return max(ls.cluster, machineLevel, lowest.Level)
}
