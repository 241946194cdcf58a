package replica

import (
	"bytes"

	"beanpole/internal/engine"
	"beanpole/internal/rules"
	"beanpole/tube"
)

// rulesGrace is how long a node's rules may differ from those in force before it
// says so: a new leader's take a moment to come into force.
const rulesGrace = 2 * tube.Second

// ownRules are the policies and schedules of this node's config file.
type ownRules struct {
	encoded     []byte
	level       engine.Level // the lowest at which they can be in force
	differSince tube.Time    // zero while they are in force
	warned      bool
	reloaded    bool
}

func newOwnRules(set rules.Set) ownRules {
	return ownRules{encoded: encodeRules(set), level: engine.LevelOfRules(set)}
}

// SetRules replaces this node's own policies and schedules. It refuses those that
// some member could not follow, unless the node has started with them.
func (r *Replica) SetRules(set rules.Set) error {
	own := newOwnRules(set)
	if own.level > r.engine.Level() && !bytes.Equal(own.encoded, r.ownRules.encoded) {
		return r.levelError("the config file", own.level)
	}
	own.reloaded = true
	r.ownRules, r.proposalTimes.retryAt = own, 0
	return nil
}

func (r *Replica) rulesDiffer() bool { return !bytes.Equal(r.ownRules.encoded, r.shared.rules) }

// awaitsFirstRules reports whether the node has started with rules, and its cluster
// has none yet. Its clients' commands then wait, for up to rulesGrace, or a new
// cluster would take jobs that its policies forbid.
func (r *Replica) awaitsFirstRules() bool {
	own := &r.ownRules
	return len(r.shared.rules) == 0 && len(own.encoded) > 0 && !own.reloaded && !own.warned
}

// watchRules says, once, that this node's rules are not in force. It returns when
// to look again.
func (r *Replica) watchRules(now tube.Time) (next tube.Time) {
	switch own := &r.ownRules; {
	case !r.rulesDiffer() || !r.outbox.joined():
		own.differSince, own.warned = 0, false
	case own.differSince == 0:
		own.differSince = now
		return now + rulesGrace
	case now < own.differSince+rulesGrace:
		return own.differSince + rulesGrace
	case own.warned:
	case own.level > r.engine.Level():
		own.warned = true
		r.log.Warn().Err(r.levelError("the config file", own.level)).Msg("this node's policies and schedules are not in force")
	default:
		own.warned = true
		r.log.Warn().Str("leader", r.status.LeaderName).
			Msg("this node's policies or schedules differ from the leader's, which are in force")
	}
	return tube.Never
}
