package server

import (
	"fmt"
	"time"

	"beanpole/tube"
)

// slice is the most commands that one connection runs in a turn, and the most
// timers that fire in a pass. A job that a sweep moves counts as a command.
const slice = 1024

// pass is one round of the event loop. Replies leave only at its end, after
// the journal has written the changes behind them, so one write and one sync
// serve all clients.
func (s *Server) pass() error {
	if err := s.poller.wait(s.idleTime()); err != nil {
		return err
	}
	s.tick()
	s.followWallClock()
	s.fireTimers()
	s.runSchedules()
	s.poller.read()
	if err := s.gatherForSync(); err != nil {
		return err
	}
	s.mailbox.deliver()
	s.running, s.runnable = s.runnable, s.running
	for i, c := range s.running {
		c.runnable, s.running[i] = false, nil
		s.receive(c, nil)
	}
	s.running = s.running[:0]

	if err := s.settle(); err != nil {
		return err
	}
	if s.replica != nil {
		s.replica.due = s.replicate()
	}
	s.dropUnusedSpares()
	if s.config.Memory != nil {
		s.config.Memory(s.memory() + s.spareBytes())
	}
	return nil
}

// gatherForSync lets commands that came during the pass share its sync. It waits
// for nobody, and stops once a look at the sockets finds no new connection.
func (s *Server) gatherForSync() error {
	const maxLooks = 3
	for looks, seen := 0, 0; looks < maxLooks && seen < len(s.touched) && s.journal != nil && s.journal.SyncHasRoom(); looks++ {
		seen = len(s.touched)
		if err := s.poller.wait(0); err != nil {
			return err
		}
		s.poller.read()
	}
	return nil
}

// settle commits the changes so far, and then sends the replies.
func (s *Server) settle() error {
	s.produced = 0
	for {
		if s.journal != nil {
			if err := s.journal.Commit(); err != nil {
				return fmt.Errorf("stopping, since the log cannot be written: %w", err)
			}
		}
		// A connection that is closed here frees its client's jobs, and the
		// workers who get them need a commit of their own.
		if !s.flushAll() && !s.relieve() {
			return nil
		}
	}
}

// tick reads the clock. It follows every read, since a timer counted from a
// time before its command was sent would fire early.
func (s *Server) tick() {
	if s.now = s.clock.read(); s.replica == nil { // a replica's scheduler has the log's time
		s.scheduler.Advance(s.now, 0)
	}
}

// followWallClock notices a step of the wall clock.
func (s *Server) followWallClock() {
	if s.skew = s.clock.skew(); s.journal != nil {
		s.journal.SetSkew(s.skew)
	}
}

func (s *Server) fireTimers() {
	// The steps are short enough for the journal's margin on a full disk.
	const step = 32
	now := s.scheduler.Now()
	for range slice / step {
		if s.scheduler.NextAlarm() > now || s.replica != nil {
			return
		}
		s.admitChange()
		s.scheduler.Advance(now, step)
	}
}

// idleTime returns how long the loop may sleep.
func (s *Server) idleTime() time.Duration {
	next := s.scheduler.NextAlarm()
	if s.replica != nil {
		next = s.replica.due
	}
	next = min(next, s.nextScheduleCheck(), s.sparesDue())
	if s.journal != nil {
		next = min(next, s.journal.NextCommit())
	}
	switch {
	case len(s.runnable) > 0:
		return 0
	case next == tube.Never:
		return forever
	}
	return time.Duration(max(0, next-s.clock.read()))
}

// flushAll sends the replies of this pass, and reports whether any connection
// turned out to be broken.
func (s *Server) flushAll() (broken bool) {
	var lost []*conn
	for i, c := range s.touched {
		c.touched, s.touched[i] = false, nil
		if s.flush(c) != nil {
			lost = append(lost, c)
		}
	}
	s.touched = s.touched[:0]
	for _, c := range lost {
		s.drop(c)
	}
	return len(lost) > 0
}
