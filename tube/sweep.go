package tube

import (
	"iter"
	"math"
)

// A Sweep is work on many jobs of one tube, done a step at a time so that
// other commands can run in between. It leaves out the jobs that are put
// meanwhile, so it ends however fast they come.
type Sweep struct {
	action   action
	tube, to string  // by name, since a tube may go between steps
	states   []State // those still to do, the present one first
	newOrder uint64  // jobs with this order or a higher one were put after the sweep began

	begun        bool // work on states[0] has begun, so cursor and last are set
	cursor, last key

	bound, done int
}

type action uint8

const (
	kicking action = iota
	flushing
	moving
	returning
)

// unreserved has Ready last, so that a sweep still finds a job that a timer or a
// kick makes ready meanwhile.
var unreserved = []State{Delayed, Buried, Ready}

func (lc *lifecycle) sweep(a action, tube string, states []State) Sweep {
	if len(states) == 0 {
		states = unreserved
	}
	return Sweep{action: a, tube: tube, states: states, newOrder: lc.store.nextOrder, bound: math.MaxInt}
}

// Kick begins to make up to bound jobs of the client's tube ready: buried
// jobs if there are any, or else delayed ones.
func (s *Scheduler) Kick(c *Client, bound uint32) Sweep {
	state := Buried
	if c.used.queues[Buried].len == 0 {
		state = Delayed
	}
	return s.KickAll(c.used.name, state, bound)
}

// KickAll begins to make up to bound of a tube's jobs in one state ready. The
// state must be Buried or Delayed.
func (s *Scheduler) KickAll(tube string, state State, bound uint32) Sweep {
	w := s.lifecycle.sweep(kicking, tube, []State{state})
	w.bound = int(min(bound, math.MaxInt32))
	return w
}

// Flush begins to delete a tube's jobs in the given states, or in all states if
// none is given. It leaves reserved jobs alone.
func (s *Scheduler) Flush(tube string, states ...State) Sweep {
	return s.lifecycle.sweep(flushing, tube, states)
}

// MoveAll begins to Move a tube's jobs in the given states, or in all states if
// none is given.
func (s *Scheduler) MoveAll(tube, to string, states ...State) Sweep {
	w := s.lifecycle.sweep(moving, tube, states)
	w.to = to
	return w
}

// ReturnAll begins to Return the dead letters among a tube's jobs.
func (s *Scheduler) ReturnAll(tube string) Sweep { return s.lifecycle.sweep(returning, tube, nil) }

// LastID returns the highest id that a job has had. Jobs that are put later get higher ones.
func (s *Scheduler) LastID() uint64 { return s.store.nextID - 1 }

// Count returns the number of jobs swept so far.
func (w *Sweep) Count() int { return w.done }

// Step takes a sweep through at most budget jobs, and reports whether it has ended.
func (s *Scheduler) Step(w *Sweep, budget int) (ended bool) { return s.StepWhere(w, budget, nil) }

// A Pick is what a sweep is to do about one job.
type Pick uint8

// The picks.
const (
	Skip Pick = iota
	Take
	Postpone // end the step, and begin the next with this job
)

// Upcoming yields the jobs that a sweep has yet to look at in its present state, as Jobs does.
// It yields none until a step has begun with that state.
func (s *Scheduler) Upcoming(w *Sweep) iter.Seq2[Cursor, *Job] {
	if !w.begun {
		return func(func(Cursor, *Job) bool) {}
	}
	return s.JobsByKey(w.tube, w.states[0], w.cursor.cursor())
}

// StepWhere is Step for the jobs that a function picks. The function
// must not change the scheduler. The jobs that it passes over do not count
// against the budget, so it must end the step itself, by reporting that it wants no more.
// While the tube's jobs are being regrouped, their groups are not known, and it does nothing.
func (s *Scheduler) StepWhere(w *Sweep, budget int, pick func(*Job) (_ Pick, more bool)) (ended bool) {
	if t := s.tubes.byName[w.tube]; pick != nil && t != nil && t.regrouping() {
		return false
	}
	r := s.lifecycle.nextIn(w)
	for more := true; r != 0 && budget > 0 && more; r = s.lifecycle.nextIn(w) {
		j := s.jobs.at(r)
		if j.order >= w.newOrder {
			w.cursor = key{j.key().major, math.MaxUint64} // skips the later jobs of equal priority or time, which are newer still
			budget--
			continue
		}
		picked := Take
		if pick != nil {
			picked, more = pick(s.store.describe(r))
		}
		if picked == Postpone {
			break
		}
		if w.cursor = j.key(); picked == Take {
			if budget--; s.lifecycle.act(w, r) {
				w.done++
			}
		}
	}
	s.lifecycle.serve()
	return r == 0
}

// nextIn returns the job that a sweep has come to, if any.
func (lc *lifecycle) nextIn(w *Sweep) ref {
	t := lc.tubes.byName[w.tube]
	for ; t != nil && w.done < w.bound && len(w.states) > 0; w.states, w.begun = w.states[1:], false {
		q := &t.queues[w.states[0]]
		if q.len == 0 || w.states[0] == Reserved {
			continue
		}
		if !w.begun {
			w.begun, w.cursor, w.last = true, key{}, lc.jobs.at(q.end[after]).key()
		}
		if r := q.firstAfter(&lc.jobs, w.cursor); r != 0 && !w.last.less(lc.jobs.at(r).key()) {
			return r
		}
	}
	return 0
}

func (lc *lifecycle) act(w *Sweep, r ref) (done bool) {
	switch w.action {
	case kicking:
		lc.kick(r)
	case flushing:
		lc.flush(r)
	case moving:
		lc.move(r, w.to)
	case returning:
		return lc.returnToOrigin(r)
	}
	return true
}
