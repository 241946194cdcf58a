package server

import (
	"time"

	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

// A client that is slow to take a large body keeps that in memory. If the body came from the
// disk and others are waiting for the room, it is dropped, and read again when the client
// has taken what was sent. So no number of clients that never read can keep another waiting.

// senderPatience is how long such a client may take nothing.
const senderPatience = tube.Time(20 * time.Millisecond)

// dropStalledBodies returns when it should next be called.
func (s *Server) dropStalledBodies() (next tube.Time) {
	if len(s.senders) == 0 || !s.engine.Bodies().AwaitsMemory() {
		return tube.Never
	}
	now := s.clock.read()
	for c := range s.senders {
		// With less to send, the connection could go on to its next command.
		if len(c.out.body) >= maxUnsent && c.holdingSince != 0 && now-c.holdingSince >= senderPatience {
			c.out.purpose = c.fetch.Purpose()
			c.fetch.Release()
			c.fetch = nil
			c.out.dropBody(&s.buffers)
			delete(s.senders, c)
			next = now
		}
	}
	if next == 0 {
		next = now + senderPatience
	}
	return next
}

// refetch has a dropped body read again.
func (c *conn) refetch() {
	if c.out.dropped > 0 && c.fetch == nil {
		c.fetch = c.server.engine.Bodies().Fetch(c.out.purpose, []uint64{c.out.job}, c.restoreBody)
	}
}

// restoreBody follows that read. Half a reply cannot be taken back, so a connection whose
// job has gone meanwhile, or is damaged, must be closed.
func (c *conn) restoreBody() {
	s := c.server
	body, ok := s.engine.Bodies().Bytes(c.out.job)
	switch job := s.engine.Queue().Describe(c.out.job); {
	case c.out.dropped == 0:
	case ok:
		c.out.restoreBody(body)
		c.markDirty()
	case job != nil && s.engine.Bodies().Damage(job.ID) == bodies.Intact: // it has just left the cache
		c.fetch.Release()
		c.fetch = nil
		c.refetch()
	default:
		s.refusals.add(c, forStalling).Msg("closing a connection that is slow to read: its job has gone")
		c.close()
	}
}
