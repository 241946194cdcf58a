package tube

import (
	"iter"

	"beanpole/heap"
)

// GroupStats describes one group of a tube.
type GroupStats struct {
	// Name is the group's key as a line of printable text, of up to 120 bytes. The
	// jobs that have no key are in the group "-".
	Name   string
	Jobs   [states]int // by State
	Oldest Time        // like a tube's OldestWait
	Gate   Gate        // Open, Paused, AtConcurrency, AtRate or InOrder; the tube's own gate applies too

	Pause     uint32 // the length of its pause, in seconds
	PauseLeft Time
}

// Groups yields the groups of a tube that have jobs, those with the most ready and
// delayed ones first, and then by name those that have only a pause. The scheduler
// must not be changed during the iteration.
func (s *Scheduler) Groups(tube string) iter.Seq[GroupStats] {
	return func(yield func(GroupStats) bool) {
		if t := s.tubes.byName[tube]; t != nil && t.groups != nil {
			for g := range heap.Sorted(&t.groups.byBacklog) {
				if !yield(s.groups.statsOf(t, (*keyedGroup)(g))) {
					return
				}
			}
		}
		if !s.hasGroupPauses(tube) {
			return
		}
		for p := range heap.Sorted(s.groups.pauses.byTube[tube]) {
			if _, g := s.groups.find(tube, p.Group); g == nil && !yield(s.groups.withPause(tube, GroupStats{Name: p.Group, Gate: Paused})) {
				return
			}
		}
	}
}

// Group describes one group, or returns false if it has neither a job nor a pause.
func (s *Scheduler) Group(tube, name string) (GroupStats, bool) {
	switch t, g := s.groups.find(tube, name); {
	case g != nil:
		return s.groups.statsOf(t, g), true
	case s.IsGroupPaused(tube, name):
		return s.groups.withPause(tube, GroupStats{Name: name, Gate: Paused}), true
	}
	return GroupStats{}, false
}

// FullGroup returns the group that a job would join in the client's tube, if that
// group is at its limit of jobs. Otherwise it returns "".
func (s *Scheduler) FullGroup(c *Client, job *NewJob) string {
	if g := c.used.groups.full(job.Keys.Group); g != nil {
		return g.name
	}
	return ""
}

// GroupJobs is like Jobs, for the ready jobs of one group.
func (s *Scheduler) GroupJobs(tube, group string, from Cursor) iter.Seq2[Cursor, *Job] {
	return func(yield func(Cursor, *Job) bool) {
		if _, g := s.groups.find(tube, group); g != nil {
			s.store.list(&g.readyJobs, from, yield)
		}
	}
}

func (gi *groupIndex) find(tube, name string) (t *tube, g *keyedGroup) {
	if t = gi.tubes.byName[tube]; t != nil && t.groups != nil {
		if g = t.groups.byName[name]; g != nil && g.size > 0 {
			return t, g
		}
	}
	return nil, nil
}

func (gi *groupIndex) statsOf(t *tube, g *keyedGroup) GroupStats {
	return gi.withPause(t.name, GroupStats{Name: g.name, Jobs: g.counts, Oldest: gi.oldestWait(&g.readyJobs), Gate: t.groups.rule.gate(&gi.jobs, g)})
}

func (gi *groupIndex) withPause(tube string, stats GroupStats) GroupStats {
	if p := gi.pauses.find(tube, stats.Name); p != nil {
		stats.Pause, stats.PauseLeft = p.Length, max(0, p.Until-gi.now)
	}
	return stats
}

// closedGate returns what holds back a tube whose groups are all closed, given its head.
func (gs *groupSet) closedGate(jobs *table, head ref) Gate {
	if len(gs.rule.By) == 0 {
		return gs.rule.gate(jobs, jobs.groupOf(head))
	}
	return AtGroupLimits
}

func (gs *groupSet) addTo(stats *TubeStats) {
	stats.Groups = gs.byBacklog.Len()
	if g := gs.byName[NoGroup]; g != nil && len(gs.rule.By) > 0 {
		stats.KeylessJobs = g.size
	}
}
