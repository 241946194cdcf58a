package server

import "beanpole/tube"

// BodyCache returns how many bytes of bodies a node keeps in memory.
func (d *clustered) BodyCache() int64 { return d.server.bodyCache() }

// MayHold reports whether clients may hold so many bytes of bodies from the disk.
func (d *clustered) MayHold(bytes int64) bool { return d.server.memory.admitRead(bytes) }

// deliverNodeBodies ends a node's reads. A single server's driver does that beside its journal.
func (s *Server) deliverNodeBodies() {
	if s.replica != nil {
		s.engine.Bodies().Deliver(s.now)
	}
}

func (s *Server) nextNodeBodies() tube.Time {
	if s.replica == nil {
		return tube.Never
	}
	return s.engine.Bodies().NextWork()
}
