package engine

import (
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// This file goes once findJobs and countJobs call findFinished and countFinished themselves.

func (e *Engine) searchFinished(s *Session, cmd *protocol.Command, _ findings, _ func(tube.Cursor, *history.Event) int) {
	if cmd.Verb == protocol.FindJobs {
		e.findFinished(s, cmd)
	} else {
		e.countFinished(s, cmd)
	}
}

func (*page) addFinished(*Engine, tube.Cursor, *history.Event) int { return 0 }
