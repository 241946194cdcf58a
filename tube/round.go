package tube

import (
	"cmp"
	"iter"
	"slices"
)

// A Laravel worker with several queues watches one at a time, and waits on each in turn. It
// starts again at the first after every job. This file learns which tubes such a worker goes
// round, and roundwake.go sends it on to one that has a job.

// maxRound bounds the tubes of a round. The one that was visited longest ago makes room.
const maxRound = 128

// perTube estimates the bytes of a tube.
const perTube = 960

// A round is the tubes that a client has visited. A visit is a reserve that has a timeout
// and watches one tube.
type round struct {
	stops []*stop // in the order of their first visits
	// known is set once the client has come back to a tube after visiting another. Only then
	// does the round have any effect.
	known   bool
	visits  uint64
	lastJob uint64 // the visits when the client last got a job
	claim   *tube  // see roundwake.go
}

// A stop is one tube of a round.
type stop struct {
	watch     // its tube is nil unless the round is known
	name      string
	lastVisit uint64
}

// Visit is Reserve for a client's new command, from which it learns the client's round. A
// reserve that is no visit ends the round.
func (s *Scheduler) Visit(c *Client, until Time) (Outcome, *Job) {
	switch {
	case until != Never && c.watched.len == 1 && !s.legacy.learnsNoRounds:
		s.watchers.visit(c, c.watched.end[before])
	case len(c.round.stops) > 0:
		s.watchers.endRound(c)
	}
	outcome, job := s.Reserve(c, until)
	s.lifecycle.serve() // a claim may have ended
	return outcome, job
}

func (ws *watchers) visit(c *Client, w *watch) {
	r := &c.round
	ws.roundBytes -= r.bytes()
	here := r.stopNamed(w.tube.name)
	cameBack := here != nil && here.lastVisit != r.visits
	if here == nil {
		if len(r.stops) == maxRound {
			ws.forgetStop(c, r.stalest())
		}
		here = &stop{watch: watch{client: c}, name: w.tube.name}
		r.stops = append(r.stops, here)
	}
	r.visits++
	here.lastVisit, here.barred = r.visits, w.barred
	for st := r.stalest(); r.hasLeft(st); st = r.stalest() {
		ws.forgetStop(c, st)
	}
	ws.setKnown(c, (r.known || cameBack) && len(r.stops) > 1)
	ws.roundBytes += r.bytes()
}

// hasLeft reports whether the client no longer visits a stop. Only visits since its last job
// count, since a backlog in an earlier tube keeps it away for any length of time. It gets two
// rounds, since it may shuffle its tubes or name one twice.
func (r *round) hasLeft(st *stop) bool {
	return r.visits-max(st.lastVisit, r.lastJob) >= 2*uint64(len(r.stops))
}

func (r *round) stalest() *stop {
	return slices.MinFunc(r.stops, func(a, b *stop) int { return cmp.Compare(a.lastVisit, b.lastVisit) })
}

func (r *round) stopNamed(name string) *stop {
	for _, st := range r.stops {
		if st.name == name {
			return st
		}
	}
	return nil
}

// GoesRound reports whether the client is known to visit several tubes in turn.
func (c *Client) GoesRound() bool { return c.round.known }

// has reports whether the tube is in the round, and that is known.
func (r *round) has(t *tube) bool {
	return r.known && slices.ContainsFunc(r.stops, func(st *stop) bool { return st.tube == t })
}

// bytes estimates the round's memory. Until it is known, that includes the tubes which it
// may have to create again.
func (r *round) bytes() int64 {
	const perStop = 104
	n := int64(len(r.stops))
	if r.known || n == 0 {
		return n * perStop
	}
	return n*perStop + (n-1)*perTube
}

// setKnown has the client count among the watchers of all tubes of its round, which keeps
// them in being, or only among those of the tubes that it watches.
func (ws *watchers) setKnown(c *Client, known bool) {
	c.round.known = known
	for _, st := range c.round.stops {
		if !known {
			ws.leaveTube(st)
		} else if st.tube == nil {
			if st.tube = ws.tubes.sourceFor(c, ws.tubes.tubeNamed(st.name)); c.watchOf(st.tube) == nil {
				st.tube.stats.Watching++
			}
		}
	}
}

func (ws *watchers) leaveTube(st *stop) {
	t, c := st.tube, st.client
	if t == nil {
		return
	}
	if st.tube = nil; c.round.claim == t {
		ws.endClaim(c)
	}
	if c.watchOf(t) == nil {
		ws.tubes.copyForSnapshot(t)
		t.stats.Watching--
		ws.tubes.maybeDrop(t)
	}
}

func (ws *watchers) forgetStop(c *Client, st *stop) {
	ws.leaveTube(st)
	c.round.stops = slices.DeleteFunc(c.round.stops, func(other *stop) bool { return other == st })
}

func (ws *watchers) endRound(c *Client) {
	ws.roundBytes -= c.round.bytes()
	ws.setKnown(c, false)
	c.round = round{}
}

// WorksOn yields each tube that counts the client among its watchers: those of its round,
// and then any others that it watches.
func (c *Client) WorksOn() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, st := range c.round.stops {
			if c.round.known && !yield(st.name) {
				return
			}
		}
		for w := range c.watches {
			if !c.round.has(w.tube) && !yield(w.tube.name) {
				return
			}
		}
	}
}
