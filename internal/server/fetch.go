package server

import (
	"slices"

	"beanpole/internal/journal"
	"beanpole/protocol"
)

// With a body cache, a connection may have to wait for the disk. It then runs no
// command, so its replies keep their order, and the other connections go on.

// awaitsDisk reports whether the connection is waiting for bodies, or for its tube's keys.
func (c *conn) awaitsDisk() bool { return c.awaitsKeys || c.fetch != nil && !c.fetch.Delivered() }

func (c *conn) fetchBodies(ids []uint64) {
	c.releaseBodies()
	c.fetch = c.server.journal.Fetch(ids, func(*journal.Fetch) { c.Resume() })
}

func (c *conn) releaseBodies() {
	c.fetch.Release()
	c.fetch = nil
}

// prepareStep reports whether a busy session has the bodies that it needs to go on.
func (c *conn) prepareStep() (ready bool) {
	ids := c.server.engine.TakeWanted(c.session)
	if len(ids) > 0 {
		c.fetchBodies(ids)
	}
	return len(ids) == 0
}

// prepareBody reports whether a command has the body that it needs, or never will.
func (c *conn) prepareBody(cmd *protocol.Command) (ready bool) {
	if c.server.config.Journal.BodyCache == 0 {
		return true
	}
	id, damaged := c.server.engine.AbsentFor(c.session, cmd)
	if ready = id == 0 || damaged && c.fetch != nil && c.fetch.Has(id); !ready {
		c.fetchBodies([]uint64{id})
	}
	return ready
}

// prepareKeys reports whether a put's tube has all its unique keys.
func (c *conn) prepareKeys() (ready bool) {
	if c.awaitsKeys = c.server.engine.AwaitsKeys(c.session); c.awaitsKeys {
		c.server.awaitingKeys = append(c.server.awaitingKeys, c)
	}
	return !c.awaitsKeys
}

// deliverBodies lets the connections go on whose reads have ended.
func (s *Server) deliverBodies() {
	s.journal.Deliver()
	s.awaitingKeys = slices.DeleteFunc(s.awaitingKeys, func(c *conn) bool {
		if c.awaitsKeys = s.engine.AwaitsKeys(c.session); !c.awaitsKeys {
			c.Resume()
		}
		return !c.awaitsKeys
	})
}

// finishReply gives the connection the rest of a long reply, however long that takes.
func (c *conn) finishReply() {
	for c.session.Replying() {
		if c.fetch != nil && !c.fetch.Delivered() {
			c.fetch.Wait()
			c.server.deliverBodies()
		}
		if c.prepareStep() {
			c.server.engine.ContinueReply(c.session)
		}
	}
}

func (s *Server) fetchedBytes() int64 {
	if s.journal == nil {
		return 0
	}
	return s.journal.FetchMemory()
}
