package client

import (
	"crypto/rand"
	"errors"

	"beanpole/internal/payload/filter"
)

// ErrCountForgotten ends a change to counted jobs that the server no longer knows.
var ErrCountForgotten = errors.New("the server no longer remembers which jobs were counted, so count them again")

// Remember is Count, and has the server remember the jobs if it can. It cannot for finished
// jobs, or while it or a member of its cluster runs an earlier release.
func (c *Conn) Remember(s Selection) (Tally, error) {
	named, name := s, rand.Text()
	if s.State == Finished {
		return c.Count(s)
	}
	if err := named.Filter.Set(filter.Remember, name); err != nil {
		return Tally{}, ConditionError{err}
	}
	tally, err := c.Count(named)
	if errors.Is(err, ErrUnsupported) {
		return c.Count(s)
	}
	tally.Counted = name
	return tally, err
}

// Only narrows a selection to the jobs of its tally.
func (s Selection) Only(t Tally) Selection {
	if t.Counted == "" {
		s.Filter.LimitTo(t.UpToID)
		return s
	}
	// The jobs have met the conditions, and one such as since may have ceased to hold.
	s.Filter = filter.Filter{}
	_ = s.Filter.Set(filter.Counted, t.Counted) // Remember has set it before
	return s
}
