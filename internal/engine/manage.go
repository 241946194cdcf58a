package engine

import "beanpole/protocol"

// This file has the commands that beanstalkd lacks and that take a single step.

func moveJob(e *Engine, s *Session, cmd *protocol.Command) {
	if to, ok := e.possibleTube(s, cmd.To); ok {
		e.keepPauseOfJob(cmd.ID)
		s.replyIfFound(protocol.Moved, e.scheduler.Move(cmd.ID, to))
	}
}

func returnJob(e *Engine, s *Session, cmd *protocol.Command) {
	e.keepPauseOfJob(cmd.ID)
	s.replyIfFound(protocol.Moved, e.scheduler.Return(cmd.ID))
}
