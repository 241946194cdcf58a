package config

import (
	"maps"
	"slices"

	"beanpole/internal/config/rules"
)

// A File is a file's rules, and how its policies came about.
type File struct {
	rules.Set
	Origins []Origin // of each policy
}

// An Origin tells what [defaults] has done for a policy.
type Origin struct {
	Reason   Reason
	Defaults []string // the keys whose values it gave
}

// A Reason is why there is a policy for a pattern.
type Reason int

// All but the first are policies that [defaults] adds.
const (
	OwnSection   Reason = iota // a [[tube]] has the pattern
	OtherTubes                 // the tubes that no [[tube]] matches
	FailureTubes               // see spareFailures
	TargetTube                 // see settleTarget
)

func (r *reader) origins() []Origin {
	origins := make([]Origin, len(r.policyValues))
	for i, values := range r.policyValues {
		o, match := &origins[i], values["match"]
		o.Defaults = slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(key string) bool { return !values[key].inherited })
		switch {
		case r.rules.Policies[i].Match != match.text:
			o.Reason = TargetTube
		case !slices.ContainsFunc(r.matches, func(written value) bool { return written.text == match.text && written.line == match.line }):
			o.Reason = FailureTubes
		case match.line == r.defaults.line:
			o.Reason = OtherTubes
		}
	}
	return origins
}
