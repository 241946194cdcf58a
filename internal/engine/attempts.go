package engine

import (
	"slices"

	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/history"
)

// finishedIn returns a query for a tube's finished jobs, and a function that returns a job's end
// for exactly one of its events if the filter finds it, and otherwise nil. A text is also looked
// for in the reports of earlier attempts, or what those quote could not be erased once the body
// has gone.
func (c *selector) finishedIn(r *reading, t *pastTube) (history.Query, func(*history.Event) *history.Event) {
	q := history.Query{Tube: t.is, Finished: true, Bodies: c.filter.ReadsBody()}
	if c.filter.Value(filter.Grep) != "" {
		// A dead letter has had its attempts in another tube.
		q.Finished, q.Tube = false, func(name string) bool { return t.is(name) || r.mayInspect(name) }
	}
	matches := func(end *history.Event) bool { return end.Ends() && t.is(end.Job.Tube) && c.matchesEnd(r, end) }
	quotes := func(event *history.Event) bool {
		return !event.Ends() && c.filter.ReportHasText(event.Reason) && q.Tube(event.Job.Tube)
	}
	return q, func(event *history.Event) *history.Event {
		t.found = t.found || t.is(event.Job.Tube)
		switch {
		case matches(event):
			return event
		case !quotes(event):
			return nil
		}
		end := r.last(event.Job.ID)
		if end == nil || matches(end) { // and so has been found by itself
			return nil
		}
		quoting := *end
		quoting.Reason = event.Reason
		quotesLater := func(other history.Event) bool { return other.Sequence > event.Sequence && quotes(&other) }
		if !matches(&quoting) || slices.ContainsFunc(r.timeline(event.Job.ID), quotesLater) {
			return nil
		}
		return end
	}
}
