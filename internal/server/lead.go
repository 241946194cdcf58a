package server

import (
	"bytes"
	"slices"

	"beanpole/internal/schedule"
	"beanpole/tube"
)

// rulesGrace is how long a node's rules may differ before it says so: a new
// leader's take a moment to come into force.
const rulesGrace = 2 * tube.Second

// duties tracks the entries that a node proposes for the cluster's sake. Each
// is proposed again until the state shows its effect, and is harmless twice.
type duties struct {
	tickAt  tube.Time // when a tick may next be proposed
	retryAt tube.Time // likewise for evictions and rules
	leaving bool

	ownRules    []byte    // encoded
	differSince tube.Time // zero while those are in force
	warned      bool
}

// sharedRules are the rules that must be the same on all nodes. Access rules
// are not: a connection's permit is one of its inputs.
type sharedRules struct {
	Policies  []tube.Policy       `json:",omitempty"`
	Schedules []schedule.Schedule `json:",omitempty"`
}

func encodeRules(rules Rules) []byte {
	if len(rules.Policies)+len(rules.Schedules) == 0 {
		return nil
	}
	return appendJSON(nil, sharedRules{rules.Policies, rules.Schedules})
}

// decodeRules reads all the rest of an entry.
func decodeRules(in *entryReader) (rules sharedRules, encoded []byte) {
	if encoded = bytes.Clone(in.rest); len(encoded) > 0 {
		rules = readJSON[sharedRules](in)
	}
	return rules, encoded
}

func (s *Server) applyRules(in *entryReader, wallClock tube.Time) {
	rules, encoded := decodeRules(in)
	if in.err == nil && !bytes.Equal(encoded, s.replica.rules) {
		s.replica.rules = encoded
		s.scheduler.SetPolicies(rules.Policies)
		s.setSchedules(rules.Schedules, wallClock)
	}
}

func (r *replica) leads() bool { return r.status.Leader != 0 && r.status.Leader == r.status.ID }

// replicate ends a pass with whatever there is to propose, and returns when
// there will be more.
func (s *Server) replicate() (next tube.Time) {
	r := s.replica
	r.send(s.now)
	differ := !bytes.Equal(r.ownRules, r.rules)
	next = min(r.nextSend(), s.checkRules(differ))
	if !r.leads() {
		return next
	}

	// Timers become entries only when one is due, so an idle cluster writes nothing.
	if alarm := s.scheduler.NextAlarm(); alarm != tube.Never {
		if alarm -= tube.Time(r.ahead.Load()); max(alarm, r.tickAt) <= s.now {
			r.Propose([]byte{entryTick})
			r.tickAt = s.now + resendAfter
		}
		next = min(next, max(alarm, r.tickAt))
	}

	var chores [][]byte
	if differ && r.joined() {
		chores = append(chores, append(appendNumbers(nil, entryRules, uint64(s.wallClock())), r.ownRules...))
	}
	for node, o := range r.origins {
		if o.session != 0 && !slices.Contains(r.status.Present, node) {
			chores = append(chores, appendNumbers(nil, entryEvict, node, o.epoch))
		}
	}
	if len(chores) > 0 {
		if r.retryAt <= s.now {
			r.retryAt = s.now + resendAfter
			for _, entry := range chores {
				r.Propose(entry)
			}
		}
		next = min(next, r.retryAt)
	}
	return next
}

// checkRules says, once, that this node's rules are not the leader's. It
// returns when to look again.
func (s *Server) checkRules(differ bool) tube.Time {
	switch r := s.replica; {
	case !differ || !r.joined():
		r.differSince, r.warned = 0, false
	case r.differSince == 0:
		r.differSince = s.now
		return s.now + rulesGrace
	case s.now < r.differSince+rulesGrace:
		return r.differSince + rulesGrace
	case !r.warned:
		r.warned = true
		s.log.Warn().Str("leader", r.status.LeaderName).
			Msg("this node's policies or schedules differ from the leader's, which are in force")
	}
	return tube.Never
}
