package cluster

import (
	"reflect"

	"github.com/rs/zerolog"
	"go.etcd.io/raft/v3"
)

// An observer tells the machine, and the log of messages, when the status changes.
type observer struct {
	machine Machine
	log     zerolog.Logger
	last    Status
}

// observe takes the status at a tick. It holds back what would only flicker: the lag
// changes about once in an election's time, and a node stays cut off until it has a leader.
func (o *observer) observe(now int, s Status) {
	old := o.last
	s.CutOff = s.CutOff || s.Leader == raft.None && old.CutOff
	if now%electionTicks > 1 {
		s.Lag = old.Lag
	}
	if !reflect.DeepEqual(s, old) {
		o.last = s
		o.logChange(old, s)
		o.machine.Observe(s)
	}
}

func (o *observer) logChange(old, s Status) {
	switch {
	case s.Leader != raft.None && (s.Leader != old.Leader || s.Role != old.Role):
		o.log.Info().Str("leader", s.LeaderName).Str("role", s.Role).Uint64("term", s.Term).Msg("the cluster has a leader")
	case s.CutOff && !old.CutOff:
		o.log.Warn().Msg("cut off from the cluster's majority")
	case s.Leader == raft.None && old.Leader != raft.None:
		o.log.Info().Str("was", old.LeaderName).Msg("the cluster has no leader")
	}
	if s.Behind && !old.Behind {
		o.log.Warn().Msg("this node lags behind the majority; check its disk and its link to the leader")
	} else if old.Behind && !s.Behind {
		o.log.Info().Msg("this node keeps up with the majority again")
	}
}
