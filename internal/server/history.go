package server

import (
	"beanpole/internal/server/memory"
	"beanpole/tube"
)

// trimHistory has the history give way to all else under a memory limit, and frees some of
// what is past its time. It returns when it should next be called.
func (s *Server) trimHistory() (next tube.Time) {
	if s.memory.Limited() {
		free := s.memory.Room(memory.NewJob)
		if s.config.NodeMemory != nil {
			free /= 2 // the log may take the other half
		}
		s.history.Allow(free)
	}
	if s.history.NextTrim() == tube.Never {
		return tube.Never
	}
	now := s.driver.queueTime()
	if s.history.NextTrim() <= now {
		s.history.Trim(now)
	}
	if next = s.history.NextTrim(); next != tube.Never {
		next += s.now - now
	}
	return next
}
