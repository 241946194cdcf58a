package engine

import "beanpole/protocol"

// This file has the commands by which an operator takes work from other clients.

func releaseJob(e *Engine, s *Session, cmd *protocol.Command) {
	if holder := e.sessions.byClient[e.scheduler.Holder(cmd.ID)]; holder != nil {
		s.changing.noteTarget(holder)
		holder.forgetAttempts(cmd.ID)
		if holder != s {
			holder.noteLoss(e.scheduler.Describe(cmd.ID), "release", e.scheduler.Now())
		}
	}
	s.replyIfFound(protocol.Released, e.scheduler.Revoke(cmd.ID))
}

// forgetAttempts is for a job that is taken from the client. A late report must not pass for
// that of an earlier attempt, and the next attempt will have the same count of reserves.
func (s *Session) forgetAttempts(id uint64) {
	if delete(s.told.Reported, id); s.ended.Job == id {
		s.ended = Ended{}
	}
}

// dismiss cannot end the session, since its node may have inputs on their way. The session
// stays, without jobs and with its commands passed over, until its host has closed the connection.
func dismiss(e *Engine, s *Session, cmd *protocol.Command) {
	target := e.sessions.byClient[cmd.ID]
	if target == nil || target == s || target.Dismissed() {
		s.reply(protocol.NotFound)
		return
	}
	if s.changing.noteTarget(target); s.changing != nil {
		s.changing.Job, s.changing.Count = 0, target.Held()
	}
	if e.scheduler.Dismiss(target.client); target.out != nil {
		target.out.Resume()
	}
	s.reply(protocol.Disconnected)
}

// Dismissed reports whether an operator has disconnected the session, so that its host must
// close the connection.
func (s *Session) Dismissed() bool { return s.client != nil && s.client.Dismissed() }

// noteTarget allows for nil.
func (c *changing) noteTarget(s *Session) {
	if c != nil {
		c.Connection, c.Node, c.Address = s.Client(), s.origin.Node, s.origin.Peer.String()
	}
}
