package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/internal/payload"
	"beanpole/internal/payload/filter"
)

func findCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "find [WORD]",
		Short: "Search all tubes, and the finished jobs too (needs beanpole)",
		Long: `Find prints the jobs that match as it finds them: first those in the queue, and then
the finished ones, newest first.

A WORD is a job's id or uuid, a class, a tube, or a whole value anywhere in a body.`,
		Example: `  beanpole find 4711
  beanpole find --where orderId=4711
  beanpole find --class SendInvoice --outcome failed --since 2h`,
	}
	conditions := filterFlags(cmd)
	conditionFlags(cmd, conditions, filter.Tube, filter.State, filter.ID)
	limit := checkedFlag(cmd, "limit", 100, between(0, math.MaxInt32-1), "print at most `N` jobs; 0 prints all")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > 1:
			return errors.New("want one word; quote a value that has spaces")
		case len(args) == 1:
			if err := conditions.Set(filter.Word, args[0]); err != nil {
				return fmt.Errorf("the word: %w", err)
			}
		}
		return nil
	}
	return connected(cmd, func(c *call) error {
		list := foundList{call: c, live: map[uint64]bool{}}
		more, err := list.search(conditions, int(cmp.Or(*limit, math.MaxInt32-1)))
		if err != nil {
			return err
		}
		if err := list.explainRetries(); err != nil {
			return err
		}
		if more {
			c.cmd.PrintErrf("only the first %d jobs are listed; --limit 0 lists all\n", list.count)
		} else if list.count == 0 {
			c.cmd.PrintErrln("beanpole: no job matches" + hintForNone(conditions))
		}
		return list.end()
	})
}

func hintForNone(f *filter.Filter) string {
	word := f.Value(filter.Word)
	switch {
	case strings.Contains(word, "="):
		return "; for a name and its value, use --where"
	case word != "" || f.Value(filter.Where) != "":
		return "; only whole values count, and --grep finds a part of one"
	}
	return ""
}

// A foundList prints each page of a search at once.
type foundList struct {
	*call
	live   map[uint64]bool // the jobs that may come again
	count  int
	widths [8]int // of the columns so far

	retried []uint64 // the first jobs in the queue that have had an attempt, and show no reason
}

// maxExplained is how many jobs' retries are looked up.
const maxExplained = 10

// explainRetries gives the reasons that a search of the queue does not read.
func (l *foundList) explainRetries() error {
	for _, id := range l.retried {
		events, err := l.History(id)
		if err != nil && !client.IsNotFound(err) {
			return err
		}
		for _, e := range slices.Backward(events) {
			if e.Outcome == payload.Retried.String() && e.Reason != "" {
				l.cmd.PrintErrf("job %d was last retried for: %s\n", id, escape(e.Reason, ""))
				break
			}
		}
	}
	return nil
}

// search prints up to so many jobs, and reports whether there are more.
func (l *foundList) search(f *filter.Filter, most int) (more bool, err error) {
	for cursor := ""; ; {
		var page, fresh []client.Found
		if page, cursor, err = l.Search(f, min(listPage, most+1-l.count), cursor); err != nil {
			return false, err
		}
		for _, job := range page {
			if !l.live[job.ID] {
				fresh = append(fresh, job)
			}
			if job.State != client.Finished {
				l.live[job.ID] = true
			}
		}
		more = len(fresh) > most-l.count
		if err := l.print(fresh[:min(len(fresh), most-l.count)]); err != nil || more || cursor == "" {
			return more, err
		}
	}
}

func (l *foundList) print(jobs []client.Found) error {
	switch {
	case len(jobs) == 0:
		return nil
	case l.json:
		if err := printElements(l.call, jobs, l.count > 0); err != nil {
			return err
		}
	default:
		l.printRows(jobs)
	}
	l.count += len(jobs)
	return l.out.Flush()
}

func (l *foundList) end() error {
	if !l.json {
		return nil
	}
	if l.count == 0 {
		return printJSON(l.call, []client.Found{})
	}
	_, err := l.out.WriteString("]\n")
	return err
}

// printRows keeps a column as wide as it was on earlier pages.
func (l *foundList) printRows(jobs []client.Found) {
	var rows [][]string
	if l.count == 0 {
		rows = append(rows, []string{"ID", "TUBE", "STATE", "TIME", "CLASS", "SUMMARY", "REASON"})
		l.widths[2] = len("succeeded")
	}
	for i := range jobs {
		job := &jobs[i]
		rows = append(rows, foundRow(job))
		if job.State != client.Finished && job.Reserves > 0 && job.Reason == "" && len(l.retried) < maxExplained {
			l.retried = append(l.retried, job.ID)
		}
	}
	for _, row := range rows {
		for i := range row {
			row[i] = escape(cmp.Or(row[i], "-"), "")
			l.widths[i] = max(l.widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			fmt.Fprintf(l.out, "%-*s  ", l.widths[i], cell)
		}
		fmt.Fprintln(l.out, row[len(row)-1])
	}
}

func foundRow(job *client.Found) []string {
	const summaryLen = 80
	state := job.State
	if job.Event == "flush" || job.Event == "expire" {
		state = ending(job.Job)
	} else if state == client.Finished {
		state = job.Outcome
	}
	when := job.Time
	if t, err := time.Parse(time.RFC3339, when); err == nil {
		when = t.Local().Format(time.DateTime)
	}
	summary := shorten([]byte(job.Summary), summaryLen)
	switch {
	case job.Damage != "":
		summary = "(damaged)"
	case job.State == client.Finished && !job.BodyKept:
		summary = "(not kept)"
	}
	if isWhole := job.Class == "" && summary == job.Summary; !isWhole && !strings.Contains(summary, job.Match) && !strings.Contains(job.Reason, job.Match) {
		summary += " [" + job.Match + "]"
	}
	return []string{fmt.Sprint(job.ID), job.Tube, state, when, shorten([]byte(job.Class), classLen), summary, job.Reason}
}
