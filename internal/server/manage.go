package server

import (
	"beanpole/protocol"
	"beanpole/tube"
)

// This file has the commands that beanstalkd lacks and that change something.

// statesOf returns the state that a command names, or none.
func statesOf(cmd *protocol.Command) []tube.State {
	for _, state := range [...]tube.State{tube.Ready, tube.Reserved, tube.Delayed, tube.Buried} {
		if state.String() == cmd.State {
			return []tube.State{state}
		}
	}
	return nil
}

// A sweep is a command that takes many turns, and the word that will answer it.
type sweep struct {
	tube.Sweep
	word protocol.Reply
}

func (s *Server) kick(c *conn, cmd *protocol.Command) {
	c.sweep = &sweep{s.scheduler.Kick(c.client, cmd.Count), protocol.Kicked}
}

func (s *Server) kickJobs(c *conn, cmd *protocol.Command) {
	if state := statesOf(cmd)[0]; state == tube.Ready {
		s.reply(c, protocol.BadFormat)
	} else if name, ok := s.existingTube(c, cmd); ok {
		c.sweep = &sweep{s.scheduler.KickAll(name, state, cmd.Count), protocol.Kicked}
	}
}

func (s *Server) flushTube(c *conn, cmd *protocol.Command) {
	if name, ok := s.existingTube(c, cmd); ok {
		c.sweep = &sweep{s.scheduler.Flush(name, statesOf(cmd)...), protocol.Flushed}
	}
}

func (s *Server) moveJobs(c *conn, cmd *protocol.Command) {
	name, ok := s.existingTube(c, cmd)
	if !ok {
		return
	}
	if to, ok := s.possibleTube(c, cmd.To); ok {
		c.sweep = &sweep{s.scheduler.MoveAll(name, to, statesOf(cmd)...), protocol.Moved}
	}
}

func (s *Server) returnJobs(c *conn, cmd *protocol.Command) {
	if name, ok := s.existingTube(c, cmd); ok {
		c.sweep = &sweep{s.scheduler.ReturnAll(name), protocol.Moved}
	}
}

// existingTube returns the tube that a command names, or answers NOT_FOUND.
func (s *Server) existingTube(c *conn, cmd *protocol.Command) (name string, ok bool) {
	name = s.scheduler.Intern(cmd.Tube)
	if ok = s.scheduler.Exists(name); !ok {
		s.reply(c, protocol.NotFound)
	}
	return name, ok
}

// continueSweep takes a step that is short enough for the journal's margin on
// a full disk.
func (s *Server) continueSweep(c *conn) {
	const step = 8
	c.budget -= step
	switch {
	case !s.admitChange(), c.sweep.word == protocol.Moved && !s.admitGrowth():
		s.reply(c, protocol.OutOfMemory)
	case s.scheduler.Step(&c.sweep.Sweep, step):
		s.reply(c, c.sweep.word, uint64(c.sweep.Count()))
	default:
		return
	}
	c.sweep = nil
}

func (s *Server) moveJob(c *conn, cmd *protocol.Command) {
	if to, ok := s.possibleTube(c, cmd.To); ok {
		s.replyIfFound(c, protocol.Moved, s.scheduler.Move(cmd.ID, to))
	}
}

func (s *Server) returnJob(c *conn, cmd *protocol.Command) {
	s.replyIfFound(c, protocol.Moved, s.scheduler.Return(cmd.ID))
}

func (s *Server) drain(c *conn, cmd *protocol.Command) {
	s.setDraining(cmd.On)
	if cmd.On {
		s.reply(c, protocol.Draining)
	} else {
		s.reply(c, protocol.Accepting)
	}
}
