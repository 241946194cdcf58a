package cluster

import (
	"reflect"
	"time"

	"go.etcd.io/raft/v3"
)

const (
	roleLeader    = "leader"
	roleFollower  = "follower"
	roleCandidate = "candidate"
	roleLearner   = "learner"
	roleJoining   = "joining"
)

// A contact is a node that this one can send messages to.
type contact struct {
	address string
	heard   time.Time
}

// A view is the loop's account of the cluster.
type view struct {
	state              raft.StateType
	leader, lastLeader uint64
	term, commit       uint64
	leaderCommit       uint64
	leaderSeenAt       time.Time // when there last was a leader
	leadingSince       time.Time // since when this node has led without a stall

	ticks    int
	observed Status
}

func (l *loop) leads() bool { return l.state == raft.StateLeader }

func (l *loop) noteContact(e envelope) {
	c := l.contacts[e.GetFrom()]
	if c == nil {
		if len(l.contacts) >= 8*maxMembers {
			l.setRoster(l.roster) // drops the contacts that are not members
		}
		c = new(contact)
		l.contacts[e.GetFrom()] = c
	}
	// A sender with a higher commit index may have a newer address than this roster.
	if c.address == "" || e.commit > l.commit {
		c.address = e.address
	}
	c.heard = time.Now()
	l.leaderCommit = max(l.leaderCommit, e.commit)
}

func (l *loop) live(id uint64) bool {
	return id == l.id || time.Since(l.contacts[id].heard) < l.config.Timing.Live
}

func (l *loop) changeRole(s raft.SoftState) {
	if s.RaftState == raft.StateLeader && !l.leads() {
		l.leadingSince = time.Now()
	} else if s.Lead != raft.None {
		l.lastLeader = s.Lead
	}
	l.state, l.leader = s.RaftState, s.Lead
}

// present lists the members that may be serving clients. Followers do not talk
// to each other, so a new leader counts each one's silence from its election. Only
// the old leader is known to have been silent before that.
func (l *loop) present() (ids []uint64) {
	for _, m := range l.roster.Members {
		since := l.leadingSince
		if m.ID == l.lastLeader {
			since = since.Add(-l.config.Timing.Live)
		}
		if m.ID == l.id || min(time.Since(since), time.Since(l.contacts[m.ID].heard)) < l.config.Timing.Absent {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

func (l *loop) role() string {
	switch self, _ := l.roster.ByID(l.id); {
	case self.Learner:
		return roleLearner
	case l.leads():
		return roleLeader
	case l.state == raft.StateFollower:
		return roleFollower
	}
	return roleCandidate
}

func (l *loop) note() string {
	if l.store.SnapshotDamaged() {
		return "its snapshot is damaged, and it is writing a new one"
	}
	return l.machine.Note()
}

// publish brings the report up to date, and tells the machine of any change.
func (l *loop) publish() {
	leader, _ := l.roster.ByID(l.leader)
	if time.Since(l.leaderSeenAt) > l.config.Timing.Live {
		l.leadingSince = time.Now() // this node was frozen, so the others' silence means nothing
	}
	if l.leader != raft.None {
		l.leaderSeenAt = time.Now()
	}
	applied := l.applier.applied.Load()
	lag := max(l.commit, l.leaderCommit, applied) - applied
	last, _ := l.store.Memory.LastIndex()
	l.level = max(l.level, l.machine.Level())
	l.setReport(Report{
		Cluster: l.ClusterID(), ClusterLevel: l.level, Role: l.role(), Term: l.term, Leader: leader.Name,
		Last: last, Applied: applied, Lag: lag, Roster: l.roster, Note: l.note(),
	})

	old := l.observed
	s := Status{
		ID: l.id, Name: l.config.Name, Role: l.role(), Term: l.term, Leader: l.leader, LeaderName: leader.Name,
		Behind: l.behind, Slow: l.slowestCommit() > l.config.Timing.Live,
		Lag: old.Lag, CutOff: time.Since(l.leaderSeenAt) >= l.config.Timing.CutOff || l.leader == raft.None && old.CutOff,
		Levels: l.memberLevels(), Room: l.room(),
	}
	if l.ticks%electionTicks <= 1 {
		s.Lag = lag
	}
	if l.leads() {
		s.Present = l.present()
	}
	if !reflect.DeepEqual(s, old) {
		l.observed = s
		l.logChange(old, s)
		l.machine.Observe(s)
	}
}

func (l *loop) logChange(old, s Status) {
	switch log := l.config.Log; {
	case s.Leader != raft.None && (s.Leader != old.Leader || s.Role != old.Role):
		log.Info().Str("leader", s.LeaderName).Str("role", s.Role).Uint64("term", s.Term).Msg("the cluster has a leader")
	case s.CutOff && !old.CutOff:
		log.Warn().Msg("cut off from the cluster's majority")
	case s.Leader == raft.None && old.Leader != raft.None:
		log.Info().Str("was", old.LeaderName).Msg("the cluster has no leader")
	}
	if s.Behind && !old.Behind {
		l.config.Log.Warn().Msg("this node lags behind the majority; check its disk and its link to the leader")
	} else if old.Behind && !s.Behind {
		l.config.Log.Info().Msg("this node keeps up with the majority again")
	}
}
