package engine

import (
	"bytes"
	"slices"

	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/history"
)

// maxQuoting bounds the memory of finishedMatcher.
const maxQuoting = 1 << 20

// finishedMatcher returns matchesEnd for a command on one tube's finished jobs. It looks for a
// text also in the reports of their earlier attempts, or what those quote could not be erased
// once the body has gone.
func (c *selector) finishedMatcher(r *reading) func(end *history.Event) bool {
	text := []byte(c.filter.Value(filter.Grep))
	var quoting []uint64
	if len(text) > 0 {
		// A dead letter has had its attempts in another tube.
		tubes := func(name string) bool { return name == c.Tube || r.mayInspect(name) }
		r.scan(history.Query{Tube: tubes}, func(event *history.Event) bool {
			if !event.Ends() && bytes.Contains(event.Reason, text) {
				quoting = append(quoting, event.Job.ID)
			}
			return len(quoting) < maxQuoting
		})
		slices.Sort(quoting)
	}
	return func(end *history.Event) bool {
		if _, found := slices.BinarySearch(quoting, end.Job.ID); !found {
			return c.matchesEnd(r, end)
		}
		quoted := *end
		quoted.Reason = text
		return c.matchesEnd(r, &quoted)
	}
}
