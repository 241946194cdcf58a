package server

import (
	"beanpole/internal/engine"
	"beanpole/protocol"
)

// Admission decides what depends on this process and not on the queue: its
// memory, its disk and drain mode. A refusal travels to the engine as the
// command's fault, so that it is answered in its turn.

// admit returns the fault of a command that must not run, or nothing.
func (s *Server) admit(c *conn, cmd *protocol.Command, effect engine.Effect) protocol.Reply {
	if cmd.Verb == protocol.Put {
		c.checkSize(cmd)
	}
	c.largePut = c.largePut && cmd.Verb == protocol.None // which allow-large-put has become by now
	if cmd.Fault != "" {
		return cmd.Fault
	}
	admitted := true
	switch effect {
	case engine.Stores:
		if s.draining && !c.finishesWork(cmd) {
			return protocol.Draining
		}
		if cmd.Verb == protocol.Put {
			cmd.ID = s.engine.Original(c.session, cmd.Body)
		}
		return s.admitPut(c, len(cmd.Body))
	case engine.Watches:
		admitted = s.memory.admitWatch(c)
	case engine.Logs, engine.Grows:
		admitted = c.fitsDisk(s.hasRoomFor(effect) || cmd.Verb == protocol.Delete && s.journal.Admission.Delete(cmd.ID))
	default:
	}
	if !admitted || !s.memory.admitMove(c, cmd) {
		return protocol.OutOfMemory
	}
	return ""
}

// admitPut returns the answer to a put for which there is no room, or nothing. The
// connection is nil for a schedule's put.
func (s *Server) admitPut(c *conn, size int) protocol.Reply {
	switch {
	case !s.memory.admitJob(c, size):
		return protocol.OutOfMemory
	case !c.fitsDisk(s.driver.hasRoomForJob(size, c.mayUseLastRoom())):
		s.refusals.counts[forDisk]++ // the driver has logged why
		return protocol.OutOfMemory
	}
	return ""
}

// refuseUpload gives up on a body that is still arriving, if its put is bound to
// be refused, so that the body is not stored meanwhile. It reports whether it did.
func (s *Server) refuseUpload(c *conn) bool {
	size, arriving := c.parser.Awaited()
	switch {
	case !arriving:
		return false
	case c.pending.inputs == 0 && !s.engine.Allows(c.session, &protocol.Command{Verb: c.parser.AwaitedVerb()}):
		c.parser.Refuse(engine.Denied)
	case !s.memory.admitJob(c, size):
		c.parser.Refuse(protocol.OutOfMemory)
	default:
		return false
	}
	return true
}
