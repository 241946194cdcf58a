package tube

// A Sweep is work on many jobs of one tube, done a step at a time so that
// other commands can run in between.
type Sweep struct {
	tube  string // by name, since the tube may go between steps
	state State
	left  int
	done  int
}

// Kick begins to make up to bound jobs of the client's tube ready: buried
// jobs if there are any, or else delayed ones.
func (s *Scheduler) Kick(c *Client, bound uint32) Sweep {
	state := Buried
	if c.used.queues[Buried].len == 0 {
		state = Delayed
	}
	left := min(int64(bound), int64(c.used.queues[state].len))
	return Sweep{tube: c.used.name, state: state, left: int(left)}
}

// Count returns the number of jobs swept so far.
func (w *Sweep) Count() int { return w.done }

// Step takes a sweep through at most budget jobs, and reports whether it has ended.
func (s *Scheduler) Step(w *Sweep, budget int) (ended bool) {
	for t := s.tubes[w.tube]; w.left > 0 && budget > 0; budget-- {
		if t == nil || t.queues[w.state].len == 0 {
			w.left = 0
			break
		}
		s.kick(t.queues[w.state].first())
		w.left--
		w.done++
	}
	s.serve()
	return w.left == 0
}
