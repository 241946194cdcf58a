package replica

import "beanpole/internal/engine"

// level reads the feature level, which a snapshot of the first release lacks.
func (own *image) level() engine.Level { return max(engine.FirstLevel, engine.Level(own.Level)) }

// awaitsRules also knows the snapshot with which an earlier release founds a cluster. That
// lacks AwaitsRules, but no node has joined yet, so none has proposed rules.
func (own *image) awaitsRules() bool {
	return own.AwaitsRules || own.LastEpoch == 0 && len(own.Rules) == 0
}
