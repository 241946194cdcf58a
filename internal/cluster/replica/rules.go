package replica

import (
	"bytes"
	"crypto/sha256"

	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/tube"
)

// A new cluster takes the rules of its first leader. After that they change only
// when a node is reloaded, or starts with other rules than it last ran with.

// rulesGrace is how long a node's rules may differ from those in force before it
// says so: new ones take a moment to come into force.
const rulesGrace = 2 * tube.Second

// ownRules are the policies and schedules of this node's config file.
type ownRules struct {
	fileRecord
	encoded  []byte
	level    engine.Level // the lowest at which they can be in force
	reloaded bool         // they come from a reload, which has not lapsed

	proposeAt   tube.Time // when they may next be proposed
	differSince tube.Time // zero while they are in force
	warned      bool
}

func newOwnRules(set rules.Set, random uint64) ownRules {
	encoded := encodeRules(set)
	return ownRules{fileRecord: fileRecord{Load: random | 1, Hash: sha256.Sum256(encoded)}, encoded: encoded, level: engine.LevelOfRules(set)}
}

// SetRules reloads this node's policies and schedules, and sends them on their way
// into force. It refuses those that some member could not follow, unless the node
// has started with them.
func (r *Replica) SetRules(set rules.Set) error {
	own := newOwnRules(set, r.random())
	if own.level > r.engine.Level() && own.Hash != r.ownRules.Hash {
		return r.levelError("the config file", own.level)
	}
	own.reloaded = true
	r.ownRules = own
	return nil
}

func (r *Replica) rulesDiffer() bool { return !bytes.Equal(r.ownRules.encoded, r.shared.rules.encoded) }

// awaitsFirstRules reports whether the node has rules, and its new cluster has none
// yet. Its clients' commands then wait, for up to rulesGrace, or the cluster would
// take jobs that its policies forbid.
func (r *Replica) awaitsFirstRules() bool {
	own := &r.ownRules
	return r.shared.rules.awaited && len(own.encoded) > 0 && !own.reloaded && !own.warned
}

// proposeRules proposes the node's rules for as long as the log lacks them. It
// returns when to look again.
func (r *Replica) proposeRules(now, wallClock tube.Time) (next tube.Time) {
	own := &r.ownRules
	if !r.outbox.joined() || own.level > r.engine.Level() {
		return tube.Never
	}
	// Below the third level, the only entry for rules is the leader's.
	keepsRecords, record := r.engine.Level() >= engine.ThirdLevel, r.shared.rules.files[r.status.ID]
	asLeader := r.Leads() && (r.shared.rules.awaited || own.reloaded && !keepsRecords)
	asMember := keepsRecords && (record.Hash != own.Hash || own.reloaded && record.Load != own.Load)
	if !asLeader && !asMember {
		own.proposeAt = 0
		return tube.Never
	}
	if own.proposeAt <= now {
		own.proposeAt = now + resendAfter
		if asLeader {
			r.proposer.Propose(rulesEntry(own.encoded, wallClock))
		}
		if asMember {
			r.proposer.Propose(fileEntry(loadedFile{
				node: r.status.ID, name: r.status.Name, previous: record.Load, load: own.Load,
				reloaded: own.reloaded, wallClock: wallClock, rules: own.encoded,
			}))
		}
	}
	return own.proposeAt
}

// watchRules says, once, that this node's rules are not in force. It returns when
// to look again.
func (r *Replica) watchRules(now tube.Time) (next tube.Time) {
	own := &r.ownRules
	next = tube.Never
	switch {
	case !r.rulesDiffer() || !r.outbox.joined():
		own.differSince, own.warned = 0, false
	case own.differSince == 0:
		own.differSince, next = now, now+rulesGrace
	case now < own.differSince+rulesGrace:
		next = own.differSince + rulesGrace
	case !own.warned:
		own.warned = true
		r.warnOfRules()
	}
	r.rulesNotInForce.Store(own.warned)
	r.maybeEndReload()
	return next
}

// maybeEndReload ends a reload below the third level, where the log has no record
// of it, once it has taken effect or cannot. It must not wait for an election.
func (r *Replica) maybeEndReload() {
	own := &r.ownRules
	if r.engine.Level() < engine.ThirdLevel && r.outbox.joined() &&
		(!r.rulesDiffer() || own.warned && (!r.Leads() || own.level > r.engine.Level())) {
		own.reloaded = false
	}
}

func (r *Replica) warnOfRules() {
	const problem = "this node's policies or schedules are not those in force; "
	switch line := r.log.Warn(); {
	case r.ownRules.level > r.engine.Level():
		line.Err(r.levelError("the config file", r.ownRules.level)).Msg(problem + "reload this node once the level has risen")
	case r.engine.Level() < engine.ThirdLevel:
		line.Str("leader", r.status.LeaderName).Msg(problem + "until all nodes are upgraded, only a reload of the leader changes them")
	default:
		if from := r.shared.rules.from; from != "" {
			line = line.Str("in_force_from", from)
		}
		line.Msg(problem + "bring its config file up to date, since a reload puts that file in force on all nodes")
	}
}
