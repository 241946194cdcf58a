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

// keepPause precedes an operator's change that may empty a tube. An unused tube would
// then be removed with its pause, and workers would get the next jobs that are put.
func (e *Engine) keepPause(name string) {
	if !e.legacy.losesPauses {
		e.scheduler.KeepPause(name)
	}
}

func (e *Engine) keepPauseOfJob(id uint64) {
	if job := e.scheduler.Describe(id); job != nil {
		e.keepPause(job.Tube)
	}
}
