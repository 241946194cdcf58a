package server

import (
	"beanpole/internal/engine"
	"beanpole/protocol"
)

// prepare begins or goes on with any long work that a command needs first, and reports
// whether the command can run. Until it can, its connection waits, and no other does.
func (c *conn) prepare(cmd *protocol.Command, effect engine.Effect) (ready bool) {
	// A job that the last command has moved should be there for this one.
	if s := c.server; s.engine.MayLackKeys() && s.longWork.hasBudget() {
		s.readKeys()
	}
	switch {
	case !cmd.Foreign && !c.server.driver.route(c, cmd):
		return false
	case effect == engine.Controls:
		return c.control(cmd)
	case effect == engine.Stores && cmd.Fault == "":
		return c.prepareKeys() && (!c.mayUseLastRoom() || c.prepareRetry(len(cmd.Body)))
	}
	return true
}

func (c *conn) prepareKeys() (ready bool) {
	e := c.server.engine
	if c.pending.inputs > 0 && e.MayLackKeys() { // it is not known yet which tube the put is for
		c.pending.barrier = true
		return false
	}
	if e.PutAwaitsKeys(c.session) {
		c.waitForKeys()
	}
	return !c.waits
}

// prepareRetry reports whether all has been done that can free room for a worker's retry.
func (c *conn) prepareRetry(size int) (ready bool) {
	s := c.server
	if s.journal == nil || s.journal.Admission.HasRoomToRetry(size) {
		return true
	}
	if !s.longWork.takeAll() {
		return false
	}
	if ready = s.journal.Admission.PrepareRetry(size); !ready && s.journal.Admission.AwaitsReads() {
		c.waitWhile(s.journal.Admission.AwaitsReads)
	}
	return ready
}
