package engine

import (
	"slices"

	"beanpole/internal/config/access"
	"beanpole/protocol"
	"beanpole/tube"
)

// A Route is what a node must do before it answers a command. Any command may be Logged.
type Route uint8

// The routes. Answer takes all but the first.
const (
	Logged      Route = iota // have it applied on every node
	AtOnce                   // nothing: it concerns only its own session
	ReadsJobs                // catch up with the leader
	ReadsAll                 // that, and log what its sessions have changed
	ListsGuests              // that, and log its guests
)

// maxUnloggedWatches bounds the watch list that a node edits by itself, and so a CatchUp.
const maxUnloggedWatches = 32

// RouteOf returns the route of a command at a time on the engine's clock. The session must
// have no input on its way to the engine.
func (e *Engine) RouteOf(s *Session, cmd *protocol.Command, now tube.Time) Route {
	if cmd.Fault != "" || s.Dismissed() {
		return Logged
	}
	// Only an entry fires timers, and until then even looking for a job must not go by a later time.
	current := e.scheduler.NextAlarm() > now
	route, ok := AtOnce, true
	switch row := &table[cmd.Verb]; cmd.Verb {
	case protocol.Use: // to create or remove a tube is a change
		name := e.scheduler.Intern(cmd.Tube)
		ok = e.scheduler.Exists(name) && (name == s.loggedUsed() || !e.keepsAlone(s, s.loggedUsed()))
	case protocol.Watch:
		ok = s.WatchCount() < maxUnloggedWatches && e.scheduler.Exists(e.scheduler.Intern(cmd.Tube))
	case protocol.Ignore:
		name := e.scheduler.Intern(cmd.Tube)
		ok = s.WatchCount() <= maxUnloggedWatches && (!e.keepsAlone(s, name) || s.client.InRound(name))
	case protocol.ListTubeUsed, protocol.ListTubesWatched, protocol.Help, protocol.Quit:
	case protocol.ReserveWithTimeout:
		u := &s.unlogged
		route = ReadsJobs
		ok = current && cmd.Seconds == 0 && s.client != nil && e.scheduler.PollChangesNothing(s.client, u.Watched, u.Visits, now)
	case protocol.PeekReady, protocol.PeekDelayed, protocol.PeekBuried:
		route, ok = ReadsJobs, s.client != nil && s.unlogged.Used == ""
	case protocol.StatsJob, protocol.Peek:
		route = ReadsJobs
	default:
		// An administrator's commands are audited, and the audit goes by the log.
		route, ok = ReadsAll, row.effect == Reads && row.guard.rights != access.Administer
		if cmd.Verb == protocol.ListConnections && !s.origin.Peer.Inside {
			route = ListsGuests
		}
	}
	if !ok || route != AtOnce && !current {
		return Logged
	}
	return route
}

func (e *Engine) keepsAlone(s *Session, name string) bool {
	return s.client != nil && e.scheduler.KeepsAlone(s.client, name)
}

// MayLeaveLater reports whether the Disconnect of a connected session would remove no tube.
func (e *Engine) MayLeaveLater(s *Session) bool {
	if e.keepsAlone(s, s.loggedUsed()) {
		return false
	}
	for name := range s.client.WorksOn() {
		if e.keepsAlone(s, name) {
			return false
		}
	}
	return true
}

// Answer runs a command that is not Logged, as of the time that RouteOf was given. It changes
// no shared state: what the other nodes need waits for TakeCatchUp and TakeTally.
func (e *Engine) Answer(s *Session, cmd *protocol.Command, now tube.Time) {
	e.tally.count(cmd.Verb)
	e.auditImports(s)
	if s.unlogged.readAt = now; s.lost.job != 0 {
		s.lost, s.unlogged.Recovered = loss{}, true
	}
	e.scheduler.ReadAt(now, func() {
		switch {
		case cmd.Verb == protocol.ReserveWithTimeout: // its route has seen to its rights
			e.answerPoll(s)
		case !e.Allows(s, cmd):
			s.reply(Denied)
		case cmd.Verb == protocol.Use:
			s.setUsed(e.scheduler.Intern(cmd.Tube))
			listTubeUsed(e, s, cmd)
		case cmd.Verb == protocol.Watch:
			s.answerWatch(e.scheduler.Intern(cmd.Tube))
		case cmd.Verb == protocol.Ignore:
			s.answerIgnore(e.scheduler.Intern(cmd.Tube))
		default:
			s.unlogged.answering = true
			table[cmd.Verb].run(e, s, cmd)
			s.unlogged.answering = false
		}
	})
}

func (s *Session) answerWatch(name string) {
	names := s.editableWatches()
	if !slices.Contains(names, name) {
		names = append(names, name)
	}
	s.setWatched(names)
	s.reply(protocol.Watching, uint64(len(names)))
}

func (s *Session) answerIgnore(name string) {
	names := s.editableWatches()
	if i := slices.Index(names, name); i >= 0 {
		if len(names) == 1 {
			s.reply(protocol.NotIgnored)
			return
		}
		names = slices.Delete(names, i, i+1)
	}
	s.setWatched(names)
	s.reply(protocol.Watching, uint64(len(names)))
}

func (e *Engine) answerPoll(s *Session) {
	s.forgetDeleted()
	e.noteReserve(s, &protocol.Command{Verb: protocol.ReserveWithTimeout}, nil)
	s.reply(protocol.TimedOut)

	u := &s.unlogged
	u.polled = true
	if len(u.Visits)+1 >= s.client.VisitsToLeave() {
		u.Visits = u.Visits[:0] // it has been to all tubes of its round, if it has one
	} else {
		u.Visits = slices.AppendSeq(u.Visits, s.watched)
	}
}
