package engine

import (
	"beanpole/internal/payload/filter"
	"beanpole/protocol"
	"beanpole/tube"
)

// A sweep with a filter changes shared state, and whether a body is in memory must not decide
// how far it goes. So its client's node reads the bodies, and each Step carries the verdicts.

// stepWork is the share of each SweepStep, on which all nodes must agree. A pass, or an entry
// of a cluster's log, has about 128 of them, and so goes through 1 MiB of bodies or 8,192 jobs.
const stepWork = 8 << 10

// Verdicts say which jobs match a filter by their bodies or by a count, and which do not.
type Verdicts struct{ Matched, Skipped []uint64 }

// matching gives the command's filter to the sweep that a handler begins.
func matching(begin handler) handler {
	return func(e *Engine, s *Session, cmd *protocol.Command) {
		c, ok := selectorOf(s, cmd, e.scheduler.Now())
		if !ok {
			return
		}
		if begin(e, s, cmd); s.sweep != nil {
			s.sweep.selector = c
		}
	}
}

func (w *sweep) isFiltered() bool { return w.Verb != protocol.None }

// NextStep returns the session's next Step, for so many jobs, and the bytes that it has read
// for that. If it needs some bodies first, it returns their jobs instead. If the count that the
// sweep names is forgotten, the input is one that ends the sweep.
func (e *Engine) NextStep(s *Session, jobs int) (step Input, bytes int, wanted []uint64) {
	step = Input{Kind: Step, Jobs: jobs}
	w := s.sweep
	if w == nil || !w.needsVerdicts() || e.legacy.readsBodies {
		return step, 0, nil
	}
	c, v := w.selector, new(Verdicts) // a copy, since the sweep's credit is shared
	if name := c.countName(); name != "" {
		if c.counted = e.remembered.use(name, e.scheduler.Now()); c.counted == nil {
			return Input{Kind: GiveUp, Command: &protocol.Command{Fault: protocol.TimedOut}}, 0, nil
		}
	}
	c.Credit = jobs / SweepStep * stepWork
	for _, job := range e.scheduler.Upcoming(&w.Sweep) {
		pick := e.pickLive(&c, job)
		switch {
		case pick == tube.Take:
			v.Matched = append(v.Matched, job.ID)
		case pick == tube.Skip:
			v.Skipped = append(v.Skipped, job.ID)
		case len(v.Matched)+len(v.Skipped) == 0:
			return step, 0, e.wanted(&c, e.scheduler.Upcoming(&w.Sweep))
		}
		if pick == tube.Postpone || c.Credit <= 0 || len(v.Matched) == jobs {
			break
		}
	}
	step.Verdicts = v
	return step, jobs/SweepStep*stepWork - c.Credit, nil
}

// StepWaits reports whether the session's sweep or search can do nothing until the host has
// done other work.
func (e *Engine) StepWaits(s *Session) bool {
	if h := s.search; h != nil {
		return len(h.states) > 0 && h.filter.Value(filter.Group) != "" && e.scheduler.Regrouping(h.Tube)
	}
	return s.sweep != nil && (e.bodies.Backlogged() || s.sweep.isFiltered() && e.scheduler.Regrouping(s.sweep.Tube))
}

// takeVerdicts keeps a Step's verdicts, which may be nil, for stepPicking.
func (e *Engine) takeVerdicts(v *Verdicts) {
	if clear(e.verdicts); v == nil {
		return
	}
	for _, id := range v.Matched {
		e.verdicts[id] = tube.Take
	}
	for _, id := range v.Skipped {
		e.verdicts[id] = tube.Skip
	}
}

// stepPicking is the step of a sweep with a filter. It stops at a job that has no verdict.
func (e *Engine) stepPicking(w *sweep) (ended bool) {
	return w.earn(stepWork) && e.scheduler.StepWhere(&w.Sweep, SweepStep, func(job *tube.Job) (_ tube.Pick, more bool) {
		if e.legacy.readsBodies {
			pick := e.pickLive(&w.selector, job)
			return pick, w.Credit > 0
		}
		pick := w.pick(job, func() tube.Pick {
			if pick, known := e.verdicts[job.ID]; known {
				return pick
			}
			return tube.Postpone
		})
		return pick, w.Credit > 0
	})
}
