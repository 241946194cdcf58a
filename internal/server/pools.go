package server

import "beanpole/tube"

// The server pools its buffers, and the store of bodies its pages, so that traffic makes
// no garbage. Once traffic has stopped for poolIdleTime, the pools are emptied,
// if they are large enough to be worth a collection.
const (
	poolIdleTime = 2 * tube.Second
	smallPools   = 5 << 20
)

func (s *Server) pooledBytes() int64 { return int64(s.buffers.pooledBytes) + s.engine.Bodies().Spare() }

// trimPools empties the pools if they are idle, or if the budget has no room for
// them. It returns when it should next be called.
func (s *Server) trimPools() (next tube.Time) {
	switch due := s.lastTurn + poolIdleTime; {
	case s.memory.Limited() && s.memory.Spare() < 0:
	case s.pooledBytes() <= smallPools:
		return tube.Never
	case due > s.now:
		return due
	}
	s.buffers.pool, s.buffers.pooledBytes = nil, 0
	s.engine.Bodies().DropSpare()
	return tube.Never
}
