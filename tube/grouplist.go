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
	Gate   Gate        // Open, AtConcurrency, AtRate or InOrder; the tube's own gate applies too
}

// Groups yields the groups of a tube that have jobs, those with the most ready and
// delayed ones first. The scheduler must not be changed during the iteration.
func (s *Scheduler) Groups(tube string) iter.Seq[GroupStats] {
	return func(yield func(GroupStats) bool) {
		t := s.tubes.byName[tube]
		if t == nil || t.groups == nil {
			return
		}
		for g := range heap.Sorted(&t.groups.byBacklog) {
			if !yield(s.groups.statsOf(t, (*keyedGroup)(g))) {
				return
			}
		}
	}
}

// Group describes one group, or returns false if the tube has no job in it.
func (s *Scheduler) Group(tube, name string) (GroupStats, bool) {
	t, g := s.groups.find(tube, name)
	if g == nil {
		return GroupStats{}, false
	}
	return s.groups.statsOf(t, g), true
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
	return GroupStats{g.name, g.counts, gi.oldestWait(&g.readyJobs), t.groups.rule.gate(&gi.jobs, g)}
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
