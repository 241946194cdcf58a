package config

import (
	"slices"
	"strings"

	"beanpole/tube"
)

func (s *section) checkExpiry(p *tube.Policy) {
	if s.isValid("expire_after") && p.ExpireAfter == 0 {
		s.refuse("expire_after", "every job would expire at once; leave the key out to have jobs never expire")
	}
	if s.has("expire_to") && p.ExpireTo != "" && !s.has("expire_after") {
		s.refuse("expire_to", "without expire_after, no job would ever go there")
	}
	if p.ExpireTo != "" && p.ExpireTo == p.Match {
		s.refuse("expire_to", "that is the tube itself; leave the key out to have jobs deleted")
	}
}

// A target is a tube that some policy sends jobs to.
type target struct {
	name                 string
	policy               int     // the index of the first that matches it, or -1
	expireTo, deadLetter *target // nil if its jobs stay, as when the policy sends them to the tube itself
}

// refuseCircles notes a fault for each expire_to by which a job could come back to its
// tube. Dead letters alone cannot go round, since the scheduler moves one only once.
func (r *reader) refuseCircles() {
	refused := map[*target]bool{}
	for _, t := range targets(r.rules.Policies) {
		if refused[t] {
			continue
		}
		circle := t.expireTo.wayTo(t, map[*target]bool{})
		if circle == nil {
			continue
		}
		names := []string{t.name}
		for _, on := range slices.Backward(circle) {
			names, refused[on] = append(names, on.name), true
		}
		r.faultf(r.policyValues[t.policy]["expire_to"].line, "expire_to: jobs could go round in a circle, by expire_to or dead_letter: %.500s; "+
			"give one of these tubes a [[tube]] that sends no jobs on", strings.Join(names, " -> "))
	}
}

func targets(policies []tube.Policy) (all []*target) {
	byName := map[string]*target{}
	for _, p := range policies {
		for _, name := range []string{p.ExpireTo, p.DeadLetter} {
			if name != "" && byName[name] == nil {
				first := slices.IndexFunc(policies, func(p tube.Policy) bool { return tube.Matches(p.Match, name) })
				byName[name] = &target{name: name, policy: first}
				all = append(all, byName[name])
			}
		}
	}
	for _, t := range all {
		if t.policy < 0 {
			continue
		}
		p := &policies[t.policy]
		if p.Match == t.name && p.ExpireTo != t.name { // a pattern expires nothing in a target
			t.expireTo = byName[p.ExpireTo]
		}
		if p.DeadLetter != t.name {
			t.deadLetter = byName[p.DeadLetter]
		}
	}
	return all
}

// wayTo returns the tubes by which a job gets from t to the goal, last first, or nil.
func (t *target) wayTo(goal *target, seen map[*target]bool) []*target {
	if t == goal {
		return []*target{t}
	}
	if t == nil || seen[t] {
		return nil
	}
	seen[t] = true
	for _, next := range []*target{t.expireTo, t.deadLetter} {
		if way := next.wayTo(goal, seen); way != nil {
			return append(way, t)
		}
	}
	return nil
}
