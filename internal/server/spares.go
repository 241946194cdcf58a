package server

import "beanpole/tube"

// Buffers and pages are kept for reuse, so that traffic makes no garbage. Once
// it has stopped, they are given up if they are worth a collection.
const (
	spareRest  = 2 * tube.Second
	keptAtRest = 5 << 20
)

func (s *Server) spareBytes() int64 { return int64(s.buffers.spareBytes) + s.scheduler.Spare() }

func (s *Server) sparesDue() tube.Time {
	if s.spareBytes() <= keptAtRest {
		return tube.Never
	}
	return s.lastTurn + spareRest
}

func (s *Server) dropUnusedSpares() {
	if s.sparesDue() <= s.now {
		s.buffers.spare, s.buffers.spareBytes = nil, 0
		s.scheduler.DropSpare()
	}
}
