package config

import (
	"fmt"
	"math"
	"slices"

	"beanpole/protocol"
	"beanpole/tube"
)

// addNamedGroup reads a [[tube.group]], which by TOML's rules is a part of the last [[tube]].
func (r *reader) addNamedGroup(s *section) {
	g := s.readNamedGroup()
	if len(r.rules.Policies) == 0 {
		r.faultf(s.line, "a [[tube.group]] must come after the [[tube]] that it belongs to")
		return
	}
	last := len(r.rules.Policies) - 1
	p, values := &r.rules.Policies[last], r.policyValues[last]
	if values["group_by"].line == 0 && !r.defaults.faulty {
		r.faultf(s.line, "this [[tube.group]] belongs to the [[tube]] for %.60q, which has no groups, since it lacks group_by", p.Match)
	}
	if p.Ordered && g.Concurrency > 1 {
		s.refuse("concurrency", "it contradicts ordered = true, under which a group has one job out at a time")
	}
	switch at, found := p.NamedGroups.Search(g.Name); {
	case !s.isValid("name"):
	case found:
		s.refuse("name", fmt.Sprintf("%q already has a [[tube.group]] in this [[tube]]", g.Name))
	default:
		p.NamedGroups = slices.Insert(p.NamedGroups, at, g)
	}
	// One [[tube]] may have become several policies; see spareFailures.
	for i := last - 1; i >= 0 && r.policyValues[i]["match"].line == values["match"].line; i-- {
		r.rules.Policies[i].NamedGroups = p.NamedGroups
	}
}

func (s *section) readNamedGroup() (g tube.NamedGroup) {
	s.require("name")
	s.text("name", func(name string) error {
		if g.Name = name; !protocol.ValidGroup(name) {
			return fmt.Errorf("want a name as beanpole groups shows it: 1 to %d bytes of printable text, with no space at either end", protocol.MaxGroupName)
		}
		return nil
	})
	number(s, "concurrency", &g.Concurrency, 1, math.MaxInt32)
	s.text("rate", func(text string) (err error) {
		g.Rate, g.Period, err = parseRate(text)
		return err
	})
	number(s, "max_jobs", &g.MaxJobs, 1, math.MaxInt32)
	if !slices.ContainsFunc([]string{"concurrency", "rate", "max_jobs"}, s.has) {
		s.faultf(s.line, "this [[tube.group]] sets no limit: want concurrency, rate or max_jobs")
	}
	return g
}
