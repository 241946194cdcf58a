package engine

import (
	"slices"
	"strings"

	"beanpole/internal/config/rules"
	"beanpole/tube"
)

// A Level numbers a set of features. The nodes of a cluster may run different
// releases, so whatever an older release would not understand, or would do in
// another way, waits until the engine is at the level that brought it.
type Level int

const (
	// FirstLevel is what the first release can do.
	FirstLevel Level = 1
	// SecondLevel has what docs/cluster.md lists under Upgrading.
	SecondLevel Level = 2
	// ThirdLevel has the safer rules for keys, duplicates and expiry.
	ThirdLevel Level = 3
	// LatestLevel is what this program can do. A single server is always at it.
	LatestLevel = ThirdLevel
)

// Level returns the engine's feature level.
func (e *Engine) Level() Level { return e.level }

// RaiseLevel sets the feature level, unless the engine is at a higher one.
func (e *Engine) RaiseLevel(level Level) {
	e.level = max(e.level, level)
	e.scheduler.SetLevel(int(e.level))
}

// LevelOfRules returns the lowest level at which a set of rules can be in force.
func LevelOfRules(set rules.Set) Level {
	if slices.ContainsFunc(set.Policies, hasAlternativePaths) {
		return ThirdLevel
	}
	for i := range set.Policies {
		// The limits of groups and ExpireTo do nothing without one of these.
		if p := &set.Policies[i]; len(p.UniqueByAlso) > 0 || len(p.GroupBy) > 0 || p.Ordered ||
			p.ExpireAfter > 0 || p.KeepFinished > 0 || p.MaxBytes > 0 {
			return SecondLevel
		}
	}
	return FirstLevel
}

func hasAlternativePaths(p tube.Policy) bool {
	paths := slices.Concat([]string{p.UniqueBy}, p.UniqueByAlso, p.GroupBy)
	return slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "|") })
}
