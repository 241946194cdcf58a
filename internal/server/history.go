package server

import (
	"time"

	"beanpole/internal/engine"
	"beanpole/internal/server/memory"
	"beanpole/internal/storage/history"
	"beanpole/internal/sys/logging"
	"beanpole/tube"
)

// keepAll is a node's retention until it has replayed its log, and so knows the rules in force.
var keepAll = history.Retention{Events: tube.Time(366 * 24 * time.Hour), Bodies: tube.Time(366 * 24 * time.Hour)}

// keptHistory is what the loop knows of the engine's history, beside its store.
type keptHistory struct {
	inMemory bool
	dropped  uint64    // as last logged
	checkAt  tube.Time // when to look at that again
}

// openHistory must follow the policies into the engine, or the store would remove what they keep.
func (s *Server) openHistory() {
	options, byDefault := s.config.History, history.DefaultRetention
	if s.history.inMemory = s.journal == nil && s.config.Cluster == nil || options.Dir == nil; s.history.inMemory {
		options, byDefault = history.Options{Limit: s.config.HistoryMemory}, history.Retention{}
	}
	if options.Limit == 0 {
		return
	}
	if options.Retention = s.engine.Retention(byDefault); s.config.Cluster != nil {
		options.Retention = func(string) history.Retention { return keepAll }
	}
	if now := s.config.Now; now != nil {
		options.Now = func() tube.Time { return tube.Time(now().UnixNano()) }
	}
	log := logging.Limited(s.log, 1)
	options.Warn = func(err error) { log.Warn().Err(err).Msg("the history has a gap, but no job is affected") }
	store := history.Open(options)
	s.store.Store(store)
	s.history.dropped = 0
	s.engine.KeepHistory(engine.History{Store: store, ByDefault: byDefault, Skew: &s.skew, Inquire: s.inquiries.add})
}

// closeHistory writes all that was recorded. A failure loses no job, so it is only logged.
func (s *Server) closeHistory() {
	if store := s.store.Swap(nil); store != nil {
		s.engine.RecordLateEvents()
		if err := store.Close(); err != nil {
			s.log.Warn().Err(err).Msg("cannot write the end of the history")
		}
	}
}

// GiveWay has the history free about so many bytes of a full disk, and reports whether it has
// freed any. It does not need the loop.
func (s *Server) GiveWay(bytes int64) bool {
	store := s.store.Load()
	return store != nil && s.config.History.Dir != nil && store.GiveWay(bytes) > 0
}

func (s *Server) historyMemory() int64 {
	if store := s.store.Load(); store != nil {
		return store.Memory() + s.inquiries.memory()
	}
	return 0
}

func (s *Server) historyStats() history.Stats {
	if store := s.store.Load(); store != nil {
		return store.Stats()
	}
	return history.Stats{}
}

// tendHistory ends a pass. A history in memory gives way to all else under a memory limit.
func (s *Server) tendHistory() {
	store, h := s.store.Load(), &s.history
	if store == nil {
		return
	}
	if h.inMemory && s.memory.Limited() {
		store.Allow(max(0, s.memory.Room(memory.NewJob)))
	}
	if s.now < h.checkAt {
		return
	}
	h.checkAt = s.now + tube.Second
	if dropped := store.Stats().Dropped; dropped > h.dropped {
		s.log.Warn().Uint64("events", dropped-h.dropped).Msg("the history has left events out, since its disk is too slow or too full; no job is affected")
		h.dropped, h.checkAt = dropped, s.now+60*tube.Second
	}
}
