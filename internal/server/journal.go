package server

import (
	"fmt"

	"beanpole/internal/engine"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/journal"
)

// Only a single server with a log has a journal. These calls allow for none.

func (s *Server) journalConfig() journal.Config {
	config := s.config.Journal
	config.Log = s.log
	config.BodyCache = s.bodyCache()
	config.Background = func(run func()) {
		go func() {
			run()
			s.Wake()
		}()
	}
	config.Reads = bodies.Config{Background: config.Background, MayHold: s.memory.admitRead, Recovered: s.putBack}
	return config
}

// bodyCache returns the limit of the cache, which must leave room for the jobs themselves.
func (s *Server) bodyCache() int64 {
	if limit := s.config.MaxMemory; limit > 0 {
		return min(s.config.Journal.BodyCache, limit/4)
	}
	return s.config.Journal.BodyCache
}

// hasRoomFor reports whether the disk can record a command that stores no job.
func (s *Server) hasRoomFor(effect engine.Effect) bool {
	switch {
	case s.journal == nil:
		return true
	case effect == engine.Grows:
		return s.journal.Admission.Growth()
	}
	return s.journal.Admission.Change()
}

// makeRoom comes before changes that cannot be refused.
func (s *Server) makeRoom() { s.hasRoomFor(engine.Logs) }

// commit makes the changes so far durable, so that replies may leave.
func (s *Server) commit() error {
	if s.journal == nil {
		s.engine.Bodies().Start(s.now) // a node's, by its own clock
		return nil
	}
	now := s.engine.Queue().Now()
	if err := s.journal.Commit(now); err != nil {
		return fmt.Errorf("stopping, since the log cannot be written: %w", err)
	}
	s.engine.Bodies().Start(now)
	return nil
}

func (s *Server) journalStats() *journal.Stats {
	if s.journal == nil {
		return nil
	}
	return new(s.journal.Stats())
}
