package tube

import (
	"maps"
	"strings"

	"beanpole/heap"
)

// A group is jobs that take their turns together. A tube chooses its next job from
// a heap of its groups. Without GroupBy or Ordered, it has one, with all its jobs.
type group struct {
	ready  *queue // in the order of service
	paused bool   // it is among the groupPauses

	// These are its key in the heap.
	closed   bool   // it is paused, or at one of its limits
	priority uint32 // of its first job
	turn     uint64 // rises each time that it is served

	position int
}

func (g *group) Before(other *group) bool {
	switch {
	case g.closed != other.closed:
		return other.closed
	case g.priority != other.priority:
		return g.priority < other.priority
	}
	return g.turn < other.turn
}

func (g *group) Position() *int { return &g.position }

// A keyedGroup is the jobs of a tube that have the same key. It exists while it has
// a job, or a reservation that counts against its rate.
type keyedGroup struct {
	group
	name string

	readyJobs   queue
	delayedJobs queue // by id
	counts      [states]int
	size        int         // also counts a job that is between two states
	recent      int         // its share of its tube's recentReserves
	meter       *groupMeter // nil unless reservations count against a rate of its own
	overdraft   int         // like a tube's
	servable    int         // its share of its set's

	backlog      int // its key in byBacklog
	rankPosition int
}

// A rankedGroup is a group as an item of the heap that has the longest backlog first.
type rankedGroup keyedGroup

func (g *rankedGroup) Before(other *rankedGroup) bool { return g.backlog > other.backlog }
func (g *rankedGroup) Position() *int                 { return &g.rankPosition }

// queueOf returns nil for a state whose jobs the group only counts.
func (g *keyedGroup) queueOf(state State) *queue {
	return [states]*queue{Ready: &g.readyJobs, Delayed: &g.delayedJobs}[state]
}

// A groupRule is the part of a policy that concerns groups. Snapshots store it.
type groupRule struct {
	By                         []string
	Concurrency, Rate, MaxJobs int
	Period                     Time
	Ordered                    bool
	KeyLevel                   int // at which By is read; see groupLevel

	named NamedGroups // stored apart, in a namedGroupTable
}

func (p *Policy) groupRule(l *legacy) groupRule {
	rule := groupRule{p.GroupBy, p.GroupConcurrency, p.GroupRate, p.GroupMaxJobs, p.GroupPeriod, p.Ordered, 0, nil}
	if len(rule.By) > 0 {
		rule.KeyLevel, rule.named = l.groupLevel(), p.NamedGroups
	}
	return rule
}

func (rule *groupRule) enabled() bool { return len(rule.By) > 0 || rule.Ordered }

func (rule *groupRule) pauses(g *keyedGroup) bool { return g.paused && len(rule.By) > 0 }

// gate returns what keeps a group's next job from workers.
func (rule *groupRule) gate(jobs *table, g *keyedGroup) Gate {
	waitsForDelayed := g.delayedJobs.len > 0 && jobs.at(g.delayedJobs.first()).id < jobs.at(g.readyJobs.first()).id
	switch limits := rule.limits(g.name); {
	case rule.pauses(g):
		return Paused
	case rule.Ordered && (g.counts[Reserved] > 0 || waitsForDelayed):
		return InOrder
	case limits.Concurrency > 0 && g.counts[Reserved] >= limits.Concurrency:
		return AtConcurrency
	case limits.Rate > 0 && rule.recent(g) >= limits.Rate:
		return AtRate
	}
	return Open
}

// A groupSet is the keyed groups of one tube.
type groupSet struct {
	rule           groupRule
	byName         map[string]*keyedGroup
	capacity       int                     // the most that byName has held
	byBacklog      heap.Heap[*rankedGroup] // the groups that have jobs
	lastTurn       uint64
	linked         int // the jobs that are in a state and in a group
	linkedReserved int
	servable       int // the jobs that the groups' limits would let workers reserve now

	// The groups without a rate of their own have the same period, so this one list gives all their timers.
	recentReserves reserveList
	meters         heap.Heap[*groupMeter]
}

// What groups are charged in Scheduler.Memory, beside their names.
const (
	groupBytes        = 208 // with its places in two heaps
	groupSlotBytes    = 56  // in byName
	groupReserveBytes = 32  // with the room for their page to grow
)

// enabled is false for nil.
func (gs *groupSet) enabled() bool { return gs != nil && gs.rule.enabled() }

// rateExpiry returns when the oldest reservation stops counting. It is Never for nil.
func (gs *groupSet) rateExpiry() Time {
	switch {
	case gs == nil:
		return Never
	case len(gs.recentReserves) == 0:
		return gs.meterAlarm()
	}
	return min(gs.meterAlarm(), gs.recentReserves[0][0].At+gs.rule.Period)
}

// named finds or creates a group, and returns the bytes that this has added.
func (gs *groupSet) named(name string) (g *keyedGroup, added int64) {
	if g = gs.byName[name]; g != nil {
		return g, 0
	}
	g = &keyedGroup{name: strings.Clone(name), readyJobs: queue{index: byGroup}, delayedJobs: queue{index: byGroup}}
	g.ready = &g.readyJobs
	if gs.byName == nil {
		gs.byName = map[string]*keyedGroup{}
	}
	gs.byName[g.name], added = g, groupBytes+int64(len(name))
	if len(gs.byName) > gs.capacity {
		gs.capacity++
		added += groupSlotBytes
	}
	return g, added
}

// maybeDrop removes a group that nothing keeps, and returns the bytes that this has freed.
func (gs *groupSet) maybeDrop(g *keyedGroup) (freed int64) {
	if g.size > 0 || g.recent > 0 || g.meter != nil {
		return 0
	}
	delete(gs.byName, g.name)
	freed = groupBytes + int64(len(g.name))
	// A map never shrinks, so one that is nearly empty is replaced, once that is quick.
	const quickToCopy, notWorthCopying = 4096, 8
	if n := len(gs.byName); n <= quickToCopy && 4*n < gs.capacity {
		if gs.capacity > notWorthCopying {
			gs.byName = maps.Collect(maps.All(gs.byName))
		}
		freed += int64(gs.capacity-n) * groupSlotBytes
		gs.capacity = n
	}
	return freed
}
