package server

import (
	"slices"

	"beanpole/internal/engine"
	"beanpole/internal/storage/journal"
	"beanpole/protocol"
)

// With a body cache, a connection may have to wait for the disk. It then runs no
// command, so its replies keep their order, and the other connections go on.

// A fetchUse is what a connection's fetch is for.
type fetchUse uint8

const (
	forCommand fetchUse = iota // which has yet to run
	forOffer
	forStep // of a search or a sweep
)

// awaitsDisk reports whether the connection is waiting for any read.
func (c *conn) awaitsDisk() bool { return c.putWaits || c.fetch != nil && !c.fetch.Delivered() }

func (c *conn) fetchBodies(ids []uint64, use fetchUse) {
	c.releaseBodies()
	c.fetch, c.fetchUse = c.server.journal.Fetch(ids, func(*journal.Fetch) { c.Resume() }), use
}

func (c *conn) releaseBodies() {
	c.fetch.Release()
	c.fetch = nil
}

// prepareStep reports whether a busy session has the bodies that it needs to go on.
func (c *conn) prepareStep() (ready bool) {
	ids, use := c.server.engine.TakeWanted(c.session), forStep
	if c.session.Offered() {
		use = forOffer
	}
	if len(ids) > 0 {
		c.fetchBodies(ids, use)
	}
	return len(ids) == 0
}

// prepareBody reports whether a command has the body that it needs, or never will.
func (c *conn) prepareBody(cmd *protocol.Command, effect engine.Effect) (ready bool) {
	if !c.server.hasAbsentBodies() {
		return true
	}
	if effect == engine.Logs && c.server.fetchedBytes() > 0 {
		c.server.driver.hasRoomFor(effect) // it may end a loan of the body, so it must come first
	}
	id, damaged := c.server.engine.AbsentFor(c.session, cmd)
	if ready = id == 0 || damaged && c.fetch != nil && c.fetch.Has(id); !ready {
		c.fetchBodies([]uint64{id}, forCommand)
	}
	return ready
}

// prepareKeys reports whether a put's tube has all its unique keys.
func (c *conn) prepareKeys() (ready bool) {
	if c.server.engine.AwaitsKeys(c.session) {
		c.postponePut()
	}
	return !c.putWaits
}

// prepareRetry reports whether all has been done that can free room for a worker's retry.
func (c *conn) prepareRetry(size int) (ready bool) {
	s := c.server
	if s.journal == nil || s.journal.HasRoomToRetry(size) {
		return true
	}
	if !s.longWork.takeAll() {
		return false
	}
	if ready = s.journal.PrepareRetry(size); !ready && s.journal.AwaitsReads() {
		c.postponePut()
		s.retryWaits = true
	}
	return ready
}

func (c *conn) postponePut() {
	c.putWaits = true
	c.server.waitingPuts = append(c.server.waitingPuts, c)
}

// canResumeRetry reports whether a retry is waiting for reads that will not come to wake the loop.
func (s *Server) canResumeRetry() bool { return s.retryWaits && !s.journal.AwaitsReads() }

// deliverBodies lets the connections go on whose reads have ended. A retry looks for room
// again in any case.
func (s *Server) deliverBodies() {
	s.journal.Deliver()
	s.retryWaits = false
	s.waitingPuts = slices.DeleteFunc(s.waitingPuts, func(c *conn) bool {
		if c.putWaits = s.engine.AwaitsKeys(c.session); !c.putWaits {
			c.Resume()
		}
		return !c.putWaits
	})
}

// dropIdleFetch lets go of the bodies of a reserve or a search that has ended without
// them. They would otherwise keep other connections' reads from beginning.
func (c *conn) dropIdleFetch() {
	switch {
	case c.fetch == nil || c.fetchUse == forCommand || c.session.Busy():
	case c.fetchUse == forOffer:
		c.fetch.Abandon()
		c.fetch = nil
	default:
		c.releaseBodies()
	}
}

// finishReply gives the connection the rest of a long reply. It does not wait for the
// disk: a search that needs that ends with TIMED_OUT.
func (c *conn) finishReply() {
	for c.session.Replying() {
		if c.awaitsDisk() || !c.prepareStep() {
			c.releaseBodies()
			c.server.engine.GiveUpSearch(c.session)
			c.Resume()
			return
		}
		c.server.engine.ContinueReply(c.session)
	}
}

func (s *Server) fetchedBytes() int64 {
	if s.journal == nil {
		return 0
	}
	return s.journal.FetchMemory()
}

func (s *Server) hasAbsentBodies() bool {
	return s.journal != nil && s.engine.HasAbsent()
}
