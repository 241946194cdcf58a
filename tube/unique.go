package tube

// The index of unique keys follows from the jobs and the policies, so it is no
// part of a snapshot, and copies of a scheduler may build it at their own pace.
// When a tube's key changes, Tidy reads its jobs again a slice at a time. A put
// that comes before the end finishes the work first, so its answer is always right.

// indexing is the state of one tube's part of the index.
type indexing struct {
	// salt is mixed into the tube's fingerprints, which keeps them apart from other
	// tubes', and from those of its earlier policies. Zero means none yet.
	salt uint64
	// While stale, the jobs from state and cursor on may have outdated keys.
	stale  bool
	state  State
	cursor key
}

func (s *Scheduler) fingerprintFor(t *tube, body []byte) fingerprint {
	p := t.policy()
	if t.index.salt == 0 {
		s.lastSalt++
		t.index.salt = s.lastSalt
	}
	return p.fingerprint(t.index.salt, body)
}

// duplicate returns the id of a waiting job with the same key as the body, or
// zero, and the fingerprint of that key.
func (s *Scheduler) duplicate(t *tube, body []byte) (id uint64, fp fingerprint) {
	if !t.policy().unique() {
		return 0, unread
	}
	for t.index.stale {
		s.reindex(t, tidyStep)
	}
	if fp = s.fingerprintFor(t, body); fp != noKey {
		id = s.jobs.at(*s.keys.link(fp)).id
	}
	return id, fp
}

// indexJob follows a job's entering a queue of a unique tube.
func (s *Scheduler) indexJob(t *tube, r ref) {
	if t.index.stale {
		s.keys.forget(r) // the job may have moved behind the cursor
	}
	j := s.jobs.at(r)
	if !j.state.waiting() {
		return
	}
	e := s.keys.entry(r)
	if e.fingerprint == unread {
		e.fingerprint = s.fingerprintFor(t, s.bodies.load(j))
	}
	if e.fingerprint != noKey {
		s.keys.add(r)
	}
}

// reindex goes on reading a stale tube's keys, and returns the budget that is left.
func (s *Scheduler) reindex(t *tube, budget int) int {
	for x := &t.index; x.stale; {
		for r := t.queues[x.state].firstAfter(&s.jobs, x.cursor); r != 0; r = s.jobs.neighbour(r, after) {
			if budget <= 0 {
				return 0
			}
			j := s.jobs.at(r)
			x.cursor, budget = j.key(), budget-jobCost-int(j.size)
			s.keys.remove(r)
			s.indexJob(t, r)
		}
		x.state, x.cursor = x.state+1, key{}
		x.stale = x.state < states
	}
	return budget
}

// tidyStep is the work of one slice, in bytes of bodies. A job counts as its body
// and jobCost, and a tube as jobCost for each policy that it is compared with.
const tidyStep = 512 << 10

// Untidy reports whether Tidy has work to do.
func (s *Scheduler) Untidy() bool { return s.untidyTubes > 0 }

// Tidy does a slice of the work that SetPolicies has put off. It changes nothing
// that a caller can see, but it spares a later Put from doing all of that work.
func (s *Scheduler) Tidy() {
	for budget := tidyStep; budget > 0 && s.untidyTubes > 0; budget -= jobCost {
		if t := s.tubesByNumber[s.untidyTubes-1]; t != nil {
			t.policy()
			if budget = s.reindex(t, budget-len(s.policies.all)*jobCost/16); t.index.stale {
				return
			}
		}
		s.untidyTubes--
	}
}

// TidyFor is like Tidy, for the tube that a client puts to. It reports whether the
// client's Put would now be quick.
func (s *Scheduler) TidyFor(c *Client) bool {
	c.used.policy()
	s.reindex(c.used, tidyStep)
	return !c.used.index.stale
}
