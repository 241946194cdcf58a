package filter

import (
	"errors"
	"fmt"
	"slices"

	"beanpole/internal/payload"
	"beanpole/tube"
)

// FailureKeys returns the keys that suit a count of failed attempts. The others need what
// the history has only of a job's last attempt, such as its body.
func FailureKeys() []Key { return []Key{Tube, Class, Since, Outcome, Grep, UUID} }

// CheckFailures refuses the conditions that make no sense for such a count.
func (f *Filter) CheckFailures() error {
	for key, value := range f.values {
		if value != "" && !slices.Contains(FailureKeys(), Key(key)) {
			return fmt.Errorf("%s: is no condition on failures", Key(key))
		}
	}
	if f.values[Outcome] != "" && f.outcome != payload.Failed && f.outcome != payload.Retried {
		return errors.New("outcome: want failed or retried")
	}
	return nil
}

// Earliest returns the time before which nothing has ended that matches, or zero.
func (f *Filter) Earliest(now tube.Time) tube.Time {
	if f.values[Since] == "" {
		return 0
	}
	return max(0, now-f.since)
}
