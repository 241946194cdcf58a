package server

import "errors"

// This file is the sending side of a connection.

var errDismissed = errors.New("an operator has disconnected the client")

// Buffer returns the bytes that the connection's next reply is appended to.
func (c *conn) Buffer() []byte {
	if c.out.buf == nil {
		return c.server.buffers.take()
	}
	return c.out.buf
}

// SetBuffer takes the buffer back, with the reply in it.
func (c *conn) SetBuffer(buf []byte) {
	c.server.produced += len(buf) - len(c.out.buf)
	c.out.buf = buf
	c.markDirty()
}

// Share adds a body that is sent from where the store keeps it.
func (c *conn) Share(job uint64, body []byte, lent bool) {
	if !c.out.lent {
		c.server.produced += len(c.out.body) // it is about to be copied
	}
	if lent {
		c.server.produced += len(body) // it will be copied unless it is sent at once
	}
	c.out.share(body, lent)
	c.out.job = job
}

// Resume gives the connection a turn in the next pass.
func (c *conn) Resume() {
	c.stalled = true
	c.markDirty()
}

// Writable notes that the peer has taken some output.
func (c *conn) Writable() {
	c.holdingSince = 0
	c.refetch()
	c.markDirty()
}

// markDirty has the connection flushed at the end of the pass.
func (c *conn) markDirty() {
	if !c.dirty {
		c.dirty = true
		c.server.dirty = append(c.server.dirty, c)
	}
}

// makeRunnable gives the connection a turn in the next pass.
func (c *conn) makeRunnable() {
	if !c.runnable {
		c.runnable = true
		c.server.runnable = append(c.server.runnable, c)
	}
}

// wantsToWrite reports whether the connection waits for its peer to take some output.
func (c *conn) wantsToWrite() bool {
	return min(c.out.len(), c.holds.limit()) > 0 && (c.out.dropped == 0 || !c.fetch.Pending())
}

// flush sends what it can, and decides what the connection waits for next.
func (c *conn) flush() error {
	if c.closed {
		return nil
	}
	if c.session.Dismissed() {
		return errDismissed
	}
	s := c.server
	sent, err := c.out.send(&s.buffers, c.link, c.holds.limit())
	if err != nil {
		return err
	}
	c.holds.sent(sent)
	c.settleFetch()
	unsent, backlog := c.out.len(), len(c.in.unused())
	allSent := unsent == 0 && c.link.Sending() == 0
	if c.finished && c.pending.inputs == 0 && allSent {
		c.close()
		return nil
	}
	if backlog == 0 {
		c.in.release(&s.buffers)
	}
	switch {
	case backlog == 0 && allSent:
		c.holdingSince = 0
	case c.holdingSince == 0 || sent > 0 || c.holds.limit() == 0: // a slow disk is not the client's fault
		c.holdingSince = s.clock.read()
	}

	if c.stalled && backlog == 0 && !c.drained && !c.session.Busy() {
		c.stalled = false // there is nothing to go on with
	}
	if c.stalled && c.canRun() {
		c.makeRunnable()
	}
	c.link.Want(!c.finished && !c.drained && (!c.stalled || backlog < maxBacklog), c.wantsToWrite())
	return nil
}
