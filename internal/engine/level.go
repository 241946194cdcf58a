package engine

import "beanpole/internal/config/rules"

// A Level numbers a set of features. The nodes of a cluster may run different programs,
// so a feature waits until the engine is at its level, which all of them can run.
type Level int

const (
	// FirstLevel is what every node can do.
	FirstLevel Level = 1
	// SecondLevel has what docs/contributing/log-format.md lists under Feature levels.
	SecondLevel Level = 2
	// ThirdLevel has the safer rules for keys, duplicates and expiry, and pools.
	ThirdLevel Level = 3
	// LatestLevel is what this program can do. A single server is always at it.
	LatestLevel = ThirdLevel
)

// Level returns the engine's feature level.
func (e *Engine) Level() Level { return e.level }

// RaiseLevel sets the feature level, unless the engine is at a higher one.
func (e *Engine) RaiseLevel(level Level) {
	for s := range e.sessions.after(0) {
		s.puts = e.sharedPuts(s)
	}
	e.setLevel(max(e.level, level))
}

// LevelOfRules returns the lowest level at which a set of rules can be in force.
func LevelOfRules(set rules.Set) Level {
	level := FirstLevel
	if len(set.Pools) > 0 {
		level = ThirdLevel
	}
	for i := range set.Policies {
		level = max(level, Level(rules.LevelOf(&set.Policies[i])))
	}
	return level
}
