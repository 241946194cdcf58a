package engine

import (
	"cmp"
	"slices"

	"beanpole/internal/config/access"
	"beanpole/protocol"
)

// Unlike the standard commands, beanpole's own know the tubes that are absent, and still
// have a pause or counters.

func setPause(e *Engine, s *Session, cmd *protocol.Command) {
	if cmd.Seconds == 0 || e.scheduler.IsPaused(e.scheduler.Intern(cmd.Tube)) {
		pauseTube(e, s, cmd)
	} else if name, ok := e.possibleTube(s, cmd.Tube); ok {
		e.scheduler.SetPause(name, cmd.Seconds)
		s.reply(protocol.Paused)
	}
}

// scanTubes bounds the tubes that it looks at and not those that it names, so that a page
// costs no more for a client who may see few.
func scanTubes(e *Engine, s *Session, cmd *protocol.Command) {
	var names []string
	next := e.scheduler.ScanTubes(cmd.ID, int(cmp.Or(cmd.Count, defaultPage)), func(name string) {
		if s.permit.Allows(access.Any, name) {
			names = append(names, name)
		}
	})
	e.document.Texts("tubes", slices.Values(names))
	e.document.Number("place", next)
	s.replyDocument(&e.document)
}
