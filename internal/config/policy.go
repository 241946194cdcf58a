package config

import (
	"fmt"
	"maps"

	"beanpole/tube"
)

// addPolicy reads each key of a [[tube]] by itself, and then checks what they mean together.
func (r *reader) addPolicy(s *section) {
	var p tube.Policy
	s.require("match")
	own := maps.Clone(s.values)
	s.inherit(r.defaults)
	s.readSettings(&p)
	if s.isValid("match") {
		r.addMatch(s)
		r.spareFailures(own)
	}
	if !r.defaults.faulty {
		s.checkPolicy(&p)
	}
	r.keepPolicy(p, s)
}

func (r *reader) keepPolicy(p tube.Policy, from *section) {
	r.rules.Policies = append(r.rules.Policies, p)
	r.policyValues = append(r.policyValues, from.values)
}

func (s *section) checkPolicy(p *tube.Policy) {
	s.checkAttempts(p)
	s.checkUnique(p)
	s.checkGroups(p)
	s.checkExpiry(p)
	s.checkHistory(p)
}

func (s *section) checkAttempts(p *tube.Policy) {
	if s.has("dead_letter") && p.DeadLetter != "" && !s.has("max_attempts") {
		s.refuse("dead_letter", "without max_attempts, no job would ever go there")
	}
	if p.DeadLetter != "" && p.DeadLetter == p.Match {
		s.refuse("dead_letter", "that is the tube itself; leave the key out to have jobs buried")
	}
}

func (s *section) checkUnique(p *tube.Policy) {
	if p.UniqueBy != "" && s.values["unique"].text == "false" {
		s.refuse("unique_by", "it contradicts unique = false")
	}
}

func (s *section) checkHistory(p *tube.Policy) {
	if s.isValid("keep_finished") && !p.KeepNothing && p.KeepFinished < tube.Second {
		s.refuse("keep_finished", `want at least 1s, or "0s" to keep no history`)
	}
}

func (r *reader) addMatch(s *section) {
	match := s.values["match"]
	// Only a star matches a star, so a pattern that fits another's text fits all its names.
	for _, earlier := range r.matches {
		if tube.Matches(earlier.text, match.text) {
			s.refuse("match", fmt.Sprintf("%q would never apply, since %q on line %d comes first", match.text, earlier.text, earlier.line))
			return
		}
	}
	r.matches = append(r.matches, match)
}
