package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"beanpole/internal/cli/client"
)

// printStory prints a timeline, and below it the reasons with their traces.
func printStory(c *call, events []client.Event) error {
	heading, row := "TIME EVENT TUBE CLIENT WAITED RAN", eventRow
	if len(jobsOf(events)) > 1 {
		heading, row = "JOB "+heading, func(e client.Event) []any { return append([]any{e.Job}, eventRow(e)...) }
	}
	if err := printList(c, events, heading, row); err != nil || c.json {
		return err
	}
	shown := map[string]bool{}
	for _, e := range events {
		if e.Reason == "" && e.Trace == "" {
			continue
		}
		fmt.Fprintf(c.out, "\n%s, job %d %s: %s\n", localTime(e.Time), e.Job, e.Outcome, escape(cmp.Or(e.Reason, "-"), ""))
		if shown[e.Trace] {
			fmt.Fprintln(c.out, "    (the same trace as above)")
		} else if e.Trace != "" {
			// The indent keeps a line of the trace from passing for one of ours.
			fmt.Fprintln(c.out, "    "+strings.ReplaceAll(escape(e.Trace, "\n\t"), "\n", "\n    "))
			shown[e.Trace] = true
		}
	}
	return nil
}

// jobsOf returns the ids of a story's jobs, in order.
func jobsOf(events []client.Event) (ids []uint64) {
	for _, e := range events {
		ids = append(ids, e.Job)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func eventRow(e client.Event) []any {
	event, tube, waited := e.Event, cmp.Or(e.Tube, "?"), "-"
	switch {
	case e.Duplicate:
		event += " (duplicate)"
	case e.From != 0:
		event += fmt.Sprintf(" (from %d)", e.From)
	case isReported(e.Outcome):
		event += " (" + e.Outcome + ")"
	}
	if e.To != "" {
		tube += " -> " + e.To
	}
	if e.Event == "reserve" {
		waited = fraction(e.Waited)
	}
	return []any{localTime(e.Time), event, tube, who(&e.Circumstances), waited, fraction(e.Ran)}
}

func isReported(outcome string) bool { return outcome != "" && outcome != "deleted" }
