package server

import (
	"context"

	"beanpole/internal/storage/bodies"
)

const (
	// replyStepCost is how many commands a step of a long reply counts as.
	replyStepCost = turnLength / 4
	// bytesPerCommand is how much reading of bodies counts as one.
	bytesPerCommand = 1 << 10
)

// longWork shares one budget among all the work of a pass that is not a plain command:
// timers, searches, sweeps, keys, and what a put may need first. So no number of clients that
// ask for such work makes a pass long.
type longWork struct {
	left  int  // of this pass's budget, in commands
	taken bool // by takeAll

	// Connections wait here for their next step. The two queues take turns, so that a
	// short search is not behind all the long ones, and cannot starve them either.
	starting, continuing []*conn
	startsNext           bool
	// submitted has a step on its way through a cluster's log. The steps of many would
	// come back, and be applied, in one pass.
	submitted *conn
}

func (w *longWork) renew() { w.left, w.taken = turnLength, false }

func (w *longWork) spend(cost int) { w.left -= cost }

func (w *longWork) hasBudget() bool { return w.left > 0 }

// takeAll is for a slice that cannot be made smaller, and reports whether it may run.
// Timers come first in a pass, and do not keep it from that.
func (w *longWork) takeAll() (granted bool) {
	granted, w.left, w.taken = !w.taken, 0, true
	return granted
}

// add has a busy connection wait for its next step.
func (w *longWork) add(c *conn) {
	if c.awaitsStep = true; c.stepped {
		w.continuing = append(w.continuing, c)
	} else {
		w.starting = append(w.starting, c)
	}
}

// hasStep reports whether next would return a connection.
func (w *longWork) hasStep() bool {
	if c := w.submitted; c != nil && (c.closed || c.pending.inputs == 0) {
		w.submitted = nil
	}
	return w.submitted == nil && len(w.starting)+len(w.continuing) > 0
}

func (w *longWork) next() *conn {
	queue := &w.continuing
	if w.startsNext = !w.startsNext; len(*queue) == 0 || w.startsNext && len(w.starting) > 0 {
		queue = &w.starting
	}
	c := (*queue)[0]
	(*queue)[0], *queue, c.awaitsStep = nil, (*queue)[1:], false
	return c
}

// takeSteps spends what is left of the budget. It takes one step in any case.
func (s *Server) takeSteps() {
	w := &s.longWork
	for first := true; w.hasStep() && (first || w.hasBudget()); first = false {
		c := w.next()
		if c.canRun() && c.session.Busy() && !c.mustWait() {
			w.spend(c.takeStep())
			c.stepped = c.session.Busy()
		}
		switch {
		case c.pending.inputs > 0:
			w.submitted = c
		case c.canRun() && c.session.Busy():
			w.add(c)
		}
		c.Resume()
	}
}

// mustWait has a connection wait for any other work that its next step depends on.
func (c *conn) mustWait() bool {
	e := c.server.engine
	if e.StepWaits(c.session) {
		c.fetch.Release() // nothing that waits may hold a share
		c.fetch = nil
		c.waitWhile(func() bool { return e.StepWaits(c.session) })
	}
	return c.waits
}

// takeStep goes on with the session's search or sweep, and returns how many commands that counts as.
func (c *conn) takeStep() (cost int) {
	s := c.server
	if !c.session.NeedsStep() {
		s.engine.ContinueReply(c.session)
		if wanted := c.session.TakeWanted(); wanted != nil {
			c.fetchBodies(bodies.ForInspect, wanted)
		} else if c.session.BackingUp() { // a client that stops reading must not hold a share
			c.fetch.Release()
			c.fetch = nil
		}
		return replyStepCost
	}
	step, bytes, wanted := s.engine.NextStep(c.session, s.stepJobs)
	if wanted != nil {
		c.fetchBodies(bodies.ForInspect, wanted)
		return replyStepCost / 4
	}
	step.NoRoom = !c.fitsDisk(s.hasRoomFor(c.session.StepEffect())) || !s.memory.admitStep(c)
	c.submit(step)
	return max(step.Jobs, bytes/bytesPerCommand)
}

// finishReply gives the connection the rest of a long reply. It waits for the history while its
// patience lasts, but not for bodies: a search that needs more ends with TIMED_OUT, as does a backup.
func (c *conn) finishReply(patience context.Context) {
	for c.session.Replying() {
		if c.session.Inquiring() {
			c.server.inquiries.endAll(patience)
			continue
		}
		if c.fetch.Pending() || c.server.engine.StepWaits(c.session) || c.session.BackingUp() {
			c.server.engine.GiveUpSearch(c.session)
			c.Resume()
			return
		}
		c.takeStep()
	}
}
