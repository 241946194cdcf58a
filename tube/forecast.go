package tube

import (
	"iter"
	"math"

	"beanpole/heap"
)

// The order of service of a tube with several groups is stored nowhere. A list works
// it out by playing the groups' turns forward, which can only start at the beginning.
// So only the first jobs are listed in that order, and the others by priority and age.
const (
	forecastLen = 10_000
	// forecastMajor marks a cursor among those first jobs, whose Minor counts them.
	// It lies above every priority.
	forecastMajor = 1 << 32
)

// A projection is a group as it would be after some more reservations.
type projection struct {
	group
	job   ref
	quota int // the reservations that would close it
}

func (p *projection) Before(other *projection) bool { return p.group.Before(&other.group) }

// forecast yields a tube's ready jobs in the order in which reserves would take them
// if no job were finished meanwhile. After the last of those, the groups go on taking
// turns as if they had no limits.
func (gi *groupIndex) forecast(t *tube, yield func(ref) bool) {
	var served heap.Heap[*projection]
	turn := t.groups.lastTurn
	serve := func(p *projection) bool {
		r := p.job
		if p.job = p.ready.next(&gi.jobs, r); p.job == 0 {
			served.Remove(p)
		} else {
			turn++
			p.quota--
			p.closed, p.priority, p.turn = p.quota <= 0, gi.jobs.at(p.job).priority, turn
			served.Set(p)
		}
		return yield(r)
	}
	// serveUpTo serves the groups that come round again before the given one, or all for nil.
	serveUpTo := func(next *group) bool {
		for p, ok := served.Min(); ok && (next == nil || p.group.Before(next)); p, ok = served.Min() {
			if !serve(p) {
				return false
			}
		}
		return true
	}
	for g := range heap.Sorted(&t.turns) {
		p := &projection{group: *g, job: g.ready.first()}
		p.position, p.quota = 0, t.groups.rule.quota(gi.jobs.groupOf(p.job))
		if !serveUpTo(g) || !serve(p) {
			return
		}
	}
	serveUpTo(nil)
}

// quota returns how many jobs a group would give out before it is at a limit.
func (rule *groupRule) quota(g *keyedGroup) int {
	if rule.pauses(g) {
		return 0
	}
	quota, limits := math.MaxInt, rule.limits(g.name)
	if rule.Ordered {
		quota = 1
	}
	if limits.Concurrency > 0 {
		quota = min(quota, limits.Concurrency-g.counts[Reserved])
	}
	if limits.Rate > 0 {
		quota = min(quota, limits.Rate-rule.recent(g))
	}
	return quota
}

// listInTurns yields the ready jobs of a tube with GroupBy.
func (gi *groupIndex) listInTurns(t *tube, from Cursor, yield func(Cursor, *Job) bool) {
	skip := uint64(forecastLen)
	if from.Major == forecastMajor || from == (Cursor{}) {
		skip, from = from.Minor, Cursor{}
	}
	listed, more := map[uint64]bool{}, true
	gi.forecast(t, func(r ref) bool {
		listed[gi.jobs.at(r).id] = true
		if n := uint64(len(listed)); n > skip {
			more = yield(Cursor{forecastMajor, n}, gi.store.describe(r))
		}
		return more && len(listed) < forecastLen
	})
	if more {
		gi.store.list(&t.queues[Ready], from, func(at Cursor, job *Job) bool { return listed[job.ID] || yield(at, job) })
	}
}

// InServiceOrder yields the ready jobs of a tube in the order in which workers are likely
// to get them.
func (s *Scheduler) InServiceOrder(name string) iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		switch t := s.tubes.byName[name]; {
		case t == nil:
		case t.groups.enabled() && !t.regrouping():
			s.groups.forecast(t, func(r ref) bool { return yield(s.store.describe(r)) })
		default:
			s.store.list(&t.queues[Ready], Cursor{}, func(_ Cursor, job *Job) bool { return yield(job) })
		}
	}
}
