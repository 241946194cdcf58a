package replica

import (
	"bytes"
	"crypto/sha256"

	"beanpole/tube"
)

// sharedRules are the rules in force, and what decides when they change.
type sharedRules struct {
	encoded []byte
	// awaited is set in a new cluster until it has its first rules, even if they are
	// empty. Below the third level a snapshot may lack it, so only a proposal may depend on it.
	awaited bool

	// These are kept from the third level on.
	from  string                // the node whose file last came into force
	files map[uint64]fileRecord // by node id
}

// A fileRecord tells which rules a node last ran with. It is in the log and not in
// the node's directory, so that it changes in one step with the rules in force.
type fileRecord struct {
	Load uint64 // a random number for each start or reload; zero if there is no record
	Hash [sha256.Size]byte
}

// A loadedFile is a node's report of the rules that it has read.
type loadedFile struct {
	node           uint64
	name           string
	previous, load uint64 // the Load that it replaces, so that a late copy does nothing, and its own
	reloaded       bool
	wallClock      tube.Time
	rules          []byte
}

// applyFile records a node's rules, and puts them in force if the operator has
// asked for that. A node without a record may have a file of any age.
func (r *Replica) applyFile(f loadedFile) error {
	last, hash := r.shared.rules.files[f.node], sha256.Sum256(f.rules)
	if last.Load != f.previous {
		return nil
	}
	r.shared.rules.files[f.node] = fileRecord{Load: f.load, Hash: hash}
	cause := "a reload"
	if !f.reloaded {
		if last.Load == 0 || last.Hash == hash {
			return nil
		}
		cause = "a start with a changed config file"
	}
	r.shared.rules.from = f.name
	return r.putInForce(f.rules, f.wallClock, f.name, cause)
}

// applyLeadersRules takes a new cluster's first rules, and any below the third level.
func (r *Replica) applyLeadersRules(encoded []byte, wallClock tube.Time) error {
	if r.shared.rules.from != "" {
		return nil // a late copy
	}
	cause := "the leader's config file"
	if r.shared.rules.awaited {
		cause = "a new cluster"
	}
	return r.putInForce(encoded, wallClock, r.status.LeaderName, cause)
}

func (r *Replica) putInForce(encoded []byte, wallClock tube.Time, node, cause string) error {
	r.shared.rules.awaited = false
	set, err := decodeRules(encoded)
	if err != nil || bytes.Equal(encoded, r.shared.rules.encoded) {
		return err
	}
	r.shared.rules.encoded = bytes.Clone(encoded)
	r.engine.SetRules(set, wallClock)
	if r.outbox.joined() { // before that, the node is going through changes of the past
		r.log.Info().Str("node", node).Str("cause", cause).Int("policies", len(set.Policies)).Int("schedules", len(set.Schedules)).
			Int("pools", len(set.Pools)).Msg("the cluster's policies and schedules have changed")
	}
	return nil
}
