package server

import (
	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

// keySlice is about how many bytes of bodies the keys are read from at once.
const keySlice = 512 << 10

// A keyReader is the server's work on the jobs that lack keys. See the engine's keys.go.
type keyReader struct {
	ids       []uint64 // of the present slice
	fetch     *bodies.Fetch
	searching bool // there is more to do at once
}

// readKeys does a slice of that work.
func (s *Server) readKeys() {
	k := &s.keys
	if k.fetch.Pending() {
		return
	}
	s.longWork.spend(replyStepCost / 16)
	if k.fetch == nil && !s.findKeyless() {
		return
	}
	batch, bytes := s.engine.ReadKeys(k.ids)
	k.fetch.Release()
	k.fetch, k.ids, k.searching = nil, nil, true
	if s.longWork.spend(max(len(batch), bytes/bytesPerCommand)); len(batch) > 0 {
		s.driver.submitKeys(batch)
	}
}

// findKeyless reports whether it has found a slice whose bodies are at hand.
func (s *Server) findKeyless() bool {
	k, store := &s.keys, s.engine.Bodies()
	s.memory.Overdraw() // keys cannot be refused
	if s.driver.nextKeys() > s.now {
		_, k.searching = s.engine.Keyless(0) // so that puts learn when they need not wait
		return false
	}
	k.ids, k.searching = s.engine.Keyless(keySlice)
	var lacking []uint64
	for _, id := range k.ids {
		if store.Lacks(id) {
			lacking = append(lacking, id)
		}
	}
	if len(lacking) > 0 {
		k.fetch = store.Fetch(bodies.ForUpkeep, lacking, nil)
	}
	return len(k.ids) > 0 && k.fetch == nil
}

func (s *Server) hasKeysToRead() bool { return s.keys.fetch != nil || s.engine.MayLackKeys() }

// nextKeys returns when readKeys has work to do.
func (s *Server) nextKeys() tube.Time {
	switch {
	case !s.hasKeysToRead() || s.keys.fetch.Pending():
		return tube.Never
	case s.keys.searching:
		return 0
	}
	return s.driver.nextKeys()
}
