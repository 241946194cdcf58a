package tube

import (
	"slices"
	"strings"
)

// A Policy changes how the tubes that it matches treat their jobs. A field with
// its zero value has no effect.
type Policy struct {
	// Match is a pattern for Matches. A name without * is a tube that always exists.
	Match string

	// MaxAttempts is the number of reservations after which a job that comes
	// back is buried, or moved to the tube DeadLetter.
	MaxAttempts uint16
	DeadLetter  string
	// Backoff is the least delay before the second attempt, the third and so on. The
	// last also applies to all later attempts.
	Backoff       []Time
	ReleaseToBack bool

	// Unique makes a put add nothing if an equal job is ready or delayed. UniqueBy
	// compares only the value at a path, such as a.b.c. See payload.Identify.
	Unique   bool
	UniqueBy string
	// UniqueByAlso adds fields to UniqueBy. A duplicate is equal in all of them.
	UniqueByAlso []string

	Concurrency int // jobs reserved at once
	Rate        int // reservations in any one Period
	Period      Time
	MaxJobs     int   // in all states; only puts are refused
	MaxBytes    int64 // of those jobs' bodies; likewise

	// GroupBy has paths like those of UniqueBy. Jobs that agree in all of them form a
	// group, and the groups take turns. The limits below are like the tube's own, for
	// each group.
	GroupBy          []string
	GroupConcurrency int
	GroupRate        int
	GroupPeriod      Time
	GroupMaxJobs     int
	// Ordered gives out one job of a group at a time, in the order of their puts.
	// Without GroupBy, the whole tube is one group.
	Ordered bool

	// ExpireAfter is how long a job may be ready or buried, all told. It is then moved
	// to the tube ExpireTo, or deleted if that is empty.
	ExpireAfter Time
	ExpireTo    string

	// KeepFinished has the events of the tube's jobs reported. See Observe.
	KeepFinished Time
}

// noPolicy is the policy of a tube that none matches, so that no code has to test
// for nil.
var noPolicy Policy

// Matches reports whether a name fits a pattern, in which * stands for any
// characters.
func Matches(pattern, name string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, head)
	for ok && wild {
		if head, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, head)
		}
		_, name, ok = strings.Cut(name, head)
	}
	return ok && name == ""
}

// A policySet is the policies that were in force at some time.
type policySet struct {
	all        []Policy
	replacedBy *policySet // nil while they are in force
}

// match returns a tube's policy, and whether the tube exists even when it is unused.
func (set *policySet) match(name string) (policy *Policy, permanent bool) {
	policy, permanent = &noPolicy, name == DefaultTube
	for i := range slices.Backward(set.all) {
		if p := &set.all[i]; Matches(p.Match, name) {
			policy, permanent = p, permanent || p.Match == name
		}
	}
	return policy, permanent
}

// Policy returns the policy that a tube has, or would have if it existed. It is nil if
// none matches.
func (s *Scheduler) Policy(tube string) *Policy {
	if policy, _ := s.tubes.policies.match(tube); policy != &noPolicy {
		return policy
	}
	return nil
}

// policy returns the tube's policy. A tube finds its new policy only when it is next
// asked, so that SetPolicies need not visit a million tubes.
func (t *tube) policy() *Policy {
	if t.policies.replacedBy != nil {
		t.renewPolicy()
	}
	return t.matched
}

func (t *tube) renewPolicy() {
	for t.policies.replacedBy != nil {
		t.policies = t.policies.replacedBy
	}
	old := t.matched
	if t.matched, t.permanent = t.policies.match(t.name); !old.sameKeyAs(t.matched) {
		t.index = indexing{stale: t.matched.unique()}
	}
}

// SetPolicies replaces the policies, of which the first that matches a tube
// applies. The scheduler keeps the slice. The policies are in force at once, but
// reading the keys of jobs whose tube has become unique is left to Reindex. If the
// rules for groups or expiry change for many tubes or jobs, timers finish that work.
func (s *Scheduler) SetPolicies(policies []Policy) { s.setPolicies(policies, reviewStep) }

func (s *Scheduler) setPolicies(policies []Policy, budget int) {
	old := s.tubes.policies
	s.tubes.policies, s.unvisitedTubes = &policySet{all: policies}, 0
	if old.replacedBy = s.tubes.policies; len(old.all)+len(policies) > 0 {
		s.unvisitedTubes = len(s.tubes.byNumber)
	}
	s.renewObserving()
	if mayLiftLimits(old.all, policies) {
		for _, t := range s.tubes.limitedTubes() {
			s.tubes.expireRate(t)
			s.watchers.maybeServe(t)
			s.tubes.maybeDrop(t)
		}
	}
	for _, p := range old.all {
		if t := s.tubes.byName[p.Match]; t != nil {
			s.tubes.maybeDrop(t)
		}
	}
	for _, p := range policies {
		if !strings.Contains(p.Match, "*") {
			s.tubes.tubeNamed(p.Match)
		}
	}
	if needsReview(old.all, policies, s.level) {
		s.tubes.unreviewed = s.tubes.created.end[before]
		s.lifecycle.review(budget)
	}
	s.lifecycle.serve()
}

// mayLiftLimits reports whether any tube may have had a concurrency or a rate that
// it no longer has. Only then must those tubes be visited at once.
func mayLiftLimits(old, next []Policy) bool {
	return slices.ContainsFunc(old, func(p Policy) bool { return p.Concurrency > 0 || p.Rate > 0 }) &&
		!slices.EqualFunc(old, next, func(a, b Policy) bool {
			return a.Match == b.Match && a.Concurrency == b.Concurrency && a.Rate == b.Rate && a.Period == b.Period
		})
}

// limitedTubes returns those that a concurrency or a rate may be holding back.
// Each of them has a timer.
func (ts *tubeSet) limitedTubes() (tubes []*tube) {
	for t := range ts.alarms.All() {
		if len(t.recentReserves) > 0 || t.matched.Concurrency > 0 {
			tubes = append(tubes, t)
		}
	}
	return tubes
}

// isDeadLetterIn reports whether a job is where its origin sends dead letters, and
// was not moved there by hand.
func (js *jobStore) isDeadLetterIn(t *tube, j *job) bool {
	origin := js.origins[j.id]
	if origin == "" || js.level < secondLevel {
		return origin != ""
	}
	policy, _ := js.tubes.policies.match(origin)
	return policy.DeadLetter == t.name
}

// requeue handles a job whose reservation has ended without a delete or a bury.
// Depending on the tube's policy, the job becomes ready, delayed, buried or a
// dead letter. It must have left its queue.
func (lc *lifecycle) requeue(r ref, delay Time) {
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	var rationer Rationer
	if t.policy() != &noPolicy {
		rationer, _ = lc.journal.(Rationer)
	}
	switch p := t.policy(); {
	case p.MaxAttempts == 0 || j.attempts < p.MaxAttempts:
		if n := len(p.Backoff); n > 0 {
			delay = max(delay, p.Backoff[min(n, max(1, int(j.attempts)))-1])
		}
		lc.enqueue(r, delay)
		lc.store.recordStatus(r)
	case p.DeadLetter == "", p.DeadLetter == t.name,
		lc.store.isDeadLetterIn(t, j), // it is not moved a second time, so it cannot loop
		rationer != nil && !rationer.MayGrow():
		lc.observe(EventBury, r, "")
		lc.bury(r)
		lc.store.recordStatus(r)
	default:
		lc.observe(EventDeadLetter, r, p.DeadLetter)
		lc.notify(EventDeadLetter, r, p.DeadLetter)
		t.stats.DeadLetters++
		lc.stats.DeadLetters++
		j.order = lc.store.takeOrder()
		lc.relocate(r, p.DeadLetter, t.name, Ready, lc.now)
	}
	if rationer != nil {
		rationer.MakeRoom(lc.scheduler)
	}
}
