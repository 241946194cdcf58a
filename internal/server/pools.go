package server

import "beanpole/tube"

// The server pools its buffers, and the scheduler its pages, so that traffic makes
// no garbage. Once traffic has stopped for poolIdleTime, the pools are emptied,
// if they are large enough to be worth a collection.
const (
	poolIdleTime = 2 * tube.Second
	smallPools   = 5 << 20
)

func (s *Server) pooledBytes() int64 { return int64(s.buffers.pooledBytes) + s.engine.Queue().Spare() }

// emptyIdlePools returns when it should next be called.
func (s *Server) emptyIdlePools() (next tube.Time) {
	if s.pooledBytes() <= smallPools {
		return tube.Never
	}
	if due := s.lastTurn + poolIdleTime; due > s.now {
		return due
	}
	s.buffers.pool, s.buffers.pooledBytes = nil, 0
	s.engine.Queue().DropSpare()
	return tube.Never
}
