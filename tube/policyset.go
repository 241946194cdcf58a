package tube

import (
	"slices"
	"strings"
)

// A policySet is the policies that were in force at some time.
type policySet struct {
	all        []Policy
	pools      []Pool     // which always exist, as do the tubes that they name
	replacedBy *policySet // nil while they are in force
}

// match returns a tube's policy, and whether the tube exists even when it is unused.
func (set *policySet) match(name string) (policy *Policy, permanent bool) {
	policy, permanent = &noPolicy, name == DefaultTube || slices.ContainsFunc(set.pools, func(p Pool) bool { return p.Name == name || slices.Contains(p.Tubes, name) })
	for i := range slices.Backward(set.all) {
		if p := &set.all[i]; Matches(p.Match, name) {
			policy, permanent = p, permanent || p.Match == name
		}
	}
	return policy, permanent
}

// named returns the tubes that a policy or an entry of a pool names without a pattern.
func (set *policySet) named() (names []string) {
	for i := range set.all {
		names = append(names, set.all[i].Match)
	}
	for _, p := range set.pools {
		names = append(names, p.Tubes...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "*") })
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
	t.matched, t.permanent = t.policies.match(t.name)
}

// SetPolicies replaces the policies, of which the first that matches a tube applies, and the
// pools. The scheduler keeps the slices. The policies are in force at once, but jobs may then
// lack keys. If groups, expiry or pools change for many tubes or jobs, timers finish that work.
func (s *Scheduler) SetPolicies(policies []Policy, pools ...Pool) {
	s.setPolicies(policies, reviewStep, pools...)
}

func (s *Scheduler) setPolicies(policies []Policy, budget int, pools ...Pool) {
	old := s.tubes.policies
	s.tubes.policies = &policySet{all: policies, pools: pools}
	if old.replacedBy = s.tubes.policies; len(policies) > 0 {
		s.keyless.renewAll(s.tubes)
	}
	s.renewObserving()
	poolsChanged := s.setPools(pools)
	if mayLiftLimits(old.all, policies) {
		for _, t := range s.tubes.limitedTubes() {
			s.tubes.expireRate(t)
			s.watchers.maybeServe(t)
			s.tubes.maybeDrop(t)
		}
	}
	for _, name := range old.named() {
		if t := s.tubes.byName[name]; t != nil {
			s.tubes.maybeDrop(t)
		}
	}
	for _, name := range s.tubes.policies.named() {
		s.tubes.tubeNamed(name)
	}
	if poolsChanged || needsReview(old.all, policies, &s.legacy) {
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
