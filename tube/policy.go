package tube

import (
	"slices"
	"strings"
)

// A Policy changes how the tubes that it matches treat their jobs. A field with
// its zero value has no effect.
type Policy struct {
	// Match is a pattern for Matches. A name without * is a tube that always exists.
	Match string

	// MaxAttempts is the number of reservations after which a job that comes
	// back is buried, or moved to the tube DeadLetter.
	MaxAttempts uint16
	DeadLetter  string
	// Backoff is the least delay before the second attempt, the third and so on. The
	// last also applies to all later attempts.
	Backoff       []Time
	ReleaseToBack bool

	// Unique makes a put of a body that is ready or delayed add nothing.
	// UniqueBy does the same by one field of a JSON body, named as in a.b.c.
	Unique   bool
	UniqueBy string

	Concurrency int // jobs reserved at once
	Rate        int // reservations in any one Period
	Period      Time
	MaxJobs     int // in all states; only puts are refused
}

// noPolicy is the policy of a tube that none matches, so that no code has to test
// for nil.
var noPolicy Policy

// Matches reports whether a name fits a pattern, in which * stands for any
// characters.
func Matches(pattern, name string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, head)
	for ok && wild {
		if head, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, head)
		}
		_, name, ok = strings.Cut(name, head)
	}
	return ok && name == ""
}

// SetPolicies replaces the policies, of which the first that matches a tube
// applies. The scheduler keeps the slice. This visits every tube, and every job
// of a tube whose Unique or UniqueBy changes.
func (s *Scheduler) SetPolicies(policies []Policy) {
	s.policies = policies
	for _, name := range slices.Collect(s.Tubes()) {
		t := s.tubes[name]
		old := t.policy
		s.applyPolicy(t)
		if old.Unique != t.policy.Unique || old.UniqueBy != t.policy.UniqueBy {
			s.reindex(t)
		}
		s.expireRate(t)
		s.maybeServe(t)
		s.maybeDrop(t)
	}
	for _, p := range policies {
		if !strings.Contains(p.Match, "*") {
			s.tubeNamed(p.Match)
		}
	}
	s.serve()
}

func (s *Scheduler) applyPolicy(t *tube) {
	t.policy, t.permanent = &noPolicy, t.name == DefaultTube
	for i := range slices.Backward(s.policies) {
		if p := &s.policies[i]; Matches(p.Match, t.name) {
			t.policy, t.permanent = p, t.permanent || p.Match == t.name
		}
	}
}

func (t *tube) full() bool { return t.policy.MaxJobs > 0 && t.stats.Jobs.Total() >= t.policy.MaxJobs }

// requeue handles a job whose reservation has ended without a delete or a bury.
// Depending on the tube's policy, the job becomes ready, delayed, buried or a
// dead letter. It must have left its queue.
func (s *Scheduler) requeue(r ref, delay Time) {
	j := s.jobs.at(r)
	t := s.tubeOf(j)
	var rationer Rationer
	if t.policy != &noPolicy {
		rationer, _ = s.journal.(Rationer)
	}
	switch p := t.policy; {
	case p.MaxAttempts == 0 || j.attempts < p.MaxAttempts:
		if n := len(p.Backoff); n > 0 {
			delay = max(delay, p.Backoff[min(n, max(1, int(j.attempts)))-1])
		}
		s.enqueue(r, delay)
		s.recordStatus(j)
	case p.DeadLetter == "", p.DeadLetter == t.name,
		s.origins[j.id] != "", // a dead letter is not moved a second time, so it cannot loop
		rationer != nil && !rationer.MayGrow():
		s.bury(r)
		s.recordStatus(j)
	default:
		t.stats.DeadLetters++
		s.stats.DeadLetters++
		j.order = s.takeOrder()
		s.relocate(r, p.DeadLetter, t.name, Ready, s.now)
	}
	if rationer != nil {
		rationer.MakeRoom(s)
	}
}
