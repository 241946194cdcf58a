package replica

import (
	"fmt"
	"strings"

	"beanpole/internal/engine"
)

// commonLevel returns the highest feature level that all members can run, or zero
// while that of some member is not known.
func (r *Replica) commonLevel() engine.Level {
	if len(r.status.Levels) == 0 {
		return 0
	}
	level := engine.LatestLevel
	for _, node := range r.status.Levels {
		level = min(level, engine.Level(node.Level))
	}
	return level
}

func (r *Replica) applyLevel(level engine.Level) error {
	if level > engine.LatestLevel {
		return fmt.Errorf("the cluster is at feature level %d, and this program can only run level %d: upgrade it", level, engine.LatestLevel)
	}
	if level > r.engine.Level() {
		r.engine.RaiseLevel(level)
		r.level.Store(int64(level))
		r.log.Info().Int("feature_level", int(level)).Msg("the cluster's feature level has risen")
	}
	return nil
}

// levelError says that something needs a level that the cluster is not at, and
// which members keep it from that level.
func (r *Replica) levelError(what string, needed engine.Level) error {
	var older, silent []string
	for _, node := range r.status.Levels {
		switch level := engine.Level(node.Level); {
		case level == 0:
			silent = append(silent, node.Name)
		case level < needed:
			older = append(older, node.Name)
		}
	}
	remedy := "try again in a moment"
	switch {
	case len(older) > 0:
		remedy = "upgrade " + strings.Join(older, ", ")
	case len(silent) > 0:
		remedy = "start or remove " + strings.Join(silent, ", ")
	}
	return fmt.Errorf("%s needs feature level %d, and the cluster is at level %d: %s", what, needed, r.engine.Level(), remedy)
}

// AwaitsLevel reports whether commands must wait, since they could be refused or run by the
// rules of a level that is about to go. A node that has not joined may have yet to replay the
// rise, and a new cluster is founded at the first level.
func (r *Replica) AwaitsLevel() bool {
	level := r.engine.Level()
	return level < engine.LatestLevel && (!r.outbox.joined() || r.shared.rules.awaited && r.commonLevel() > level)
}
