package server

import (
	"iter"

	"beanpole/internal/access"
	"beanpole/protocol"
)

// These are not settings, so that all copies of a queue agree on them.
const (
	maxTubes   = 1_000_000
	maxWatched = 10_000
)

// minHeadroom is how far workers may go over the memory limit, beside a
// sixteenth of it.
const minHeadroom = 12 << 20

func (s *Server) memory() int64 {
	held := s.scheduler.Memory() + s.scheduler.Overhead() + s.buffers.held + s.streams.held()
	if r := s.replica; r != nil {
		held += r.held + int64(len(r.open))
	}
	return held
}

// refusePut returns the answer to a put that cannot be taken now, if any. The
// connection is nil for a schedule's.
func (s *Server) refusePut(c *conn, size int) protocol.Reply {
	switch {
	case s.draining:
		return protocol.Draining
	case !s.hasMemoryFor(c, size):
		return protocol.OutOfMemory
	case s.journal != nil && !s.journal.AdmitPut(size):
		s.refusals.counts[forDisk]++ // the journal has logged why
		return protocol.OutOfMemory
	}
	return ""
}

func (s *Server) hasMemoryFor(c *conn, size int) bool {
	limit := s.config.MaxMemory
	if limit == 0 || s.memory()+int64(size) <= limit {
		return true
	}
	s.crowded = true
	s.refuse(c, forMemory).Int64("limit", limit).Int64("held", s.memory()).Int("bytes", size).
		Msg("refusing puts: the memory limit is reached")
	return false
}

// refuseUpload gives up on a body that is still arriving, if it is bound to be
// refused, so that it is not stored meanwhile.
func (s *Server) refuseUpload(c *conn) bool {
	size, arriving := c.parser.Awaited()
	switch {
	case !arriving:
		return false
	case c.permit != nil && c.pending == 0 && !s.allowed(c, &protocol.Command{Verb: protocol.Put}):
		c.parser.Refuse(denied)
	case !s.hasMemoryFor(c, size):
		c.parser.Refuse(protocol.OutOfMemory)
	default:
		return false
	}
	return true
}

// possibleTube returns the name of a tube that a command may have to create, or
// answers that there are too many.
func (s *Server) possibleTube(c *conn, given []byte) (name string, ok bool) {
	name = s.scheduler.Intern(given)
	if ok = s.scheduler.TubeCount() < s.maxTubes || s.scheduler.Exists(name); !ok {
		s.refuse(c, forTubes).Int("limit", s.maxTubes).Msg("refusing new tubes: there are too many")
		s.reply(c, protocol.OutOfMemory)
	}
	return name, ok
}

// hasRoomForConn reports whether one more connection is within the limit, or
// within a few of it.
func (s *Server) hasRoomForConn(few int) bool {
	limit := s.config.MaxConnections
	if limit == 0 || len(s.links)+s.streams.shaking+s.streams.closing < limit+few {
		return true
	}
	s.refuse(nil, forConnections).Int("limit", limit).Msg("closing new connections: too many are open")
	return false
}

// hasRoomForStream is asked before anything is spent on a stream. Unlike a
// socket under epoll, one takes much memory that no relief can take back.
func (s *Server) hasRoomForStream() bool {
	if limit := s.config.MaxMemory; limit > 0 && s.streams.held() > s.leftByQueue()+s.headroom()/2 {
		s.refuse(nil, forMemory).Int64("limit", limit).Msg("closing new connections: the memory limit is reached")
		return false
	}
	return s.hasRoomForConn(spareStreams)
}

// leftByQueue is the part of the limit that jobs, tubes and clients do not take.
func (s *Server) leftByQueue() int64 {
	return max(0, s.config.MaxMemory-s.scheduler.Memory()-s.scheduler.Overhead())
}

func (s *Server) headroom() int64 { return s.config.MaxMemory/16 + minHeadroom }

// hoards reports whether a client wants to lengthen its watch list when tubes
// and watches have eaten into the headroom. Long lists stop first. A worker can
// always add one tube to the one that it has, and so change between tubes.
func (s *Server) hoards(c *conn) bool {
	const long, short = 100, 2
	if s.config.MaxMemory == 0 || c.client == nil {
		return false
	}
	over := s.scheduler.Overhead() - max(0, s.config.MaxMemory-s.scheduler.Memory())
	n := c.client.WatchCount()
	return (n >= long && over > s.headroom()/2 || n >= short && over > s.headroom()) && !s.hasMemoryFor(c, 0)
}

// hasRoomForList is asked before a list of tubes is made, which has no pages.
func (s *Server) hasRoomForList(c *conn, names iter.Seq[string]) bool {
	// Growing a list, and copying it for sending, takes this many times its size.
	const copies = 6
	limit := s.config.MaxMemory
	if limit == 0 {
		return true
	}
	room := (max(0, limit-s.memory()) + s.headroom()) / copies
	for name := range names {
		if c.permit.Allows(access.Any, name) {
			room -= int64(len("- \n") + len(name))
		}
	}
	if room < 0 {
		s.refuse(c, forMemory).Int64("limit", limit).Msg("refusing a list of tubes: the memory limit is reached")
	}
	return room >= 0
}
