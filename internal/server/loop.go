package server

import (
	"time"

	"beanpole/internal/server/transport"
	"beanpole/tube"
)

const (
	// turnLength is the most commands that one connection runs in a turn, and the
	// budget of a pass's long work. A timer, or a job that a sweep moves, counts as a command.
	turnLength = 1024
	// maxProduced is how many bytes of replies a pass gathers for all its
	// connections before it sends them.
	maxProduced = 4 << 20
)

// pass is one round of the event loop. Replies leave only at its end, after
// the journal has written the changes behind them, so one write and one sync
// serve all clients.
func (s *Server) pass() error {
	began := s.now // a stall just after the wait cannot be told from a long wait
	if err := s.transport.Wait(s.idleTime()); err != nil {
		return err
	}
	s.readClock()
	s.skew = s.clock.skew()
	s.longWork.renew()
	s.deliverNodeBodies()
	s.driver.beginPass()
	s.endLateDeliveries()
	s.transport.Read()
	if err := s.gatherForSync(); err != nil {
		return err
	}
	s.transport.Deliver()
	s.inquiries.answer()
	s.resumeRunnable()
	s.takeSteps()
	if s.hasKeysToRead() {
		s.readKeys()
	}

	if err := s.commit(); err != nil {
		return err
	}
	if err := s.noteHangUps(began); err != nil {
		return err
	}
	if err := s.flushCommitted(); err != nil {
		return err
	}
	s.waits.resume()
	s.checkGrace()
	s.wakeAt = min(s.dropStalledBodies(), s.driver.endPass(), s.nextKeys(), s.nextLateDelivery(), s.nextNodeBodies(),
		s.inquiries.tend(), s.trimPools(), s.notices.countBy(s.now))
	s.tendHistory()
	s.memory.settle()
	return nil
}

// idleTime returns how long the loop may sleep.
func (s *Server) idleTime() time.Duration {
	switch {
	case len(s.runnable) > 0 || s.longWork.hasStep():
		return 0
	case s.wakeAt == tube.Never:
		return transport.Forever
	}
	return time.Duration(max(0, s.wakeAt-s.clock.read()))
}

// readClock follows every read from a socket, since a timer that was counted
// from a time before its command was sent would fire early.
func (s *Server) readClock() {
	s.now = s.clock.read()
	if s.replica == nil { // a node's engine has its time from the log
		s.engine.Advance(s.now, 0)
	}
}

// gatherForSync lets commands that came during the pass share its sync. It waits
// for nobody, and stops once a look at the sockets finds no new connection.
func (s *Server) gatherForSync() error {
	const maxLooks = 3
	for looks, seen := 0, 0; looks < maxLooks && seen < len(s.dirty) && s.journal != nil && s.journal.SyncHasRoom(); looks++ {
		seen = len(s.dirty)
		if err := s.transport.Wait(0); err != nil {
			return err
		}
		s.transport.Read()
	}
	return nil
}

// noteHangUps finds the clients that have given up on their replies during a pass that has
// stalled, as on a slow disk. It reads no command, so it needs no further commit.
func (s *Server) noteHangUps(began tube.Time) error {
	if len(s.dirty) == 0 || s.clock.read()-began < tube.Second {
		return nil
	}
	defer s.Wake() // the next pass must not sleep through what this look has found
	return s.transport.Wait(0)
}

// resumeRunnable gives a turn to the connections that can go on without new input.
func (s *Server) resumeRunnable() {
	s.running, s.runnable = s.runnable, s.running
	for i, c := range s.running {
		c.runnable, s.running[i] = false, nil
		c.Receive(nil, false)
	}
	s.running = s.running[:0]
}

// flushIfLarge sends the replies before the end of the pass, if they are many.
func (s *Server) flushIfLarge() {
	if s.produced > maxProduced {
		_ = s.commitAndFlush() // an error is final, and the pass will meet it again
	}
}

// commitAndFlush commits the changes so far, and then sends the replies.
func (s *Server) commitAndFlush() error {
	if err := s.commit(); err != nil {
		return err
	}
	return s.flushCommitted()
}

func (s *Server) flushCommitted() error {
	s.produced = 0
	for {
		s.releaseSynced()
		s.flushedAt = s.engine.Queue().Now()
		// A connection that is closed here frees its client's jobs, and the
		// workers who get them need a commit of their own.
		if !s.flushDirty() && !s.memory.reclaimBuffers() {
			return nil
		}
		if err := s.commit(); err != nil {
			return err
		}
	}
}

// flushDirty sends the replies so far, and reports whether any connection turned
// out to be broken.
func (s *Server) flushDirty() (anyBroken bool) {
	var broken []*conn
	for i, c := range s.dirty {
		c.dirty, s.dirty[i] = false, nil
		if c.flush() != nil {
			broken = append(broken, c)
		}
	}
	s.dirty = s.dirty[:0]
	s.engine.Bodies().EndLoans() // what was not sent has been copied
	for _, c := range broken {
		c.close()
	}
	return len(broken) > 0
}
