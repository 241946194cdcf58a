package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"beanpole/internal/client"
	"beanpole/internal/payload"
)

const (
	listPage     = 1000
	previewLen   = 48
	classLen     = 100
	maxPreviewed = 1 << 20 // a preview costs the transfer of the whole body
)

func jobsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobs TUBE",
		Short: "List a tube's jobs in the order of service (needs beanpole)",
		Example: `  beanpole jobs emails
  beanpole jobs emails --class SendMail --grep ada@example.com
  beanpole jobs emails --state finished --grep 1042
  beanpole jobs emails --state buried --limit 0 --json | jq '.[].id'`,
		Args: tubeAnd(0, 0),
	}
	states := []string{"reserved", "ready", "delayed", "buried"}
	only := checkedFlag(cmd, "state", "", oneOf(append(states, client.Finished)...),
		"list only one `STATE`: reserved, ready, delayed, buried, or finished for those in the history, newest first")
	limit := checkedFlag(cmd, "limit", 20, between(0, math.MaxInt32-1), "list at most `N` jobs of each state; 0 lists all")
	conditions := filterFlags(cmd)
	return connected(cmd, func(c *call) error {
		if *only != "" {
			states = []string{*only}
		}
		most := int(cmp.Or(*limit, math.MaxInt32-1))
		var jobs []client.Job
		s := client.Selection{Tube: c.args[0], Filter: *conditions}
		for _, s.State = range states {
			found, err := listJobs(c, s, most+1)
			if err != nil {
				return aboutTube(c.args[0], err)
			}
			if len(found) > most {
				found = found[:most]
				c.cmd.PrintErrf("only the first %d of the %s jobs are listed; --limit 0 lists all\n", most, s.State)
			}
			jobs = append(jobs, found...)
		}
		c.explainIfNone(s, len(jobs))
		if *only == "" && len(jobs) == 0 && !s.Filter.IsEmpty() {
			c.pointToFinished(s)
		}
		if *only != client.Finished {
			return printJobs(c, jobs)
		}
		if len(jobs) == 0 && c.keepsNoHistory(s.Tube) {
			c.cmd.PrintErrf("beanpole: the policy of %s has no keep_finished\n", s.Tube)
		}
		return printFinished(c, jobs)
	})
}

// printJobs has a column for classes if any job has one, since the bodies of a framework
// all begin alike.
func printJobs(c *call, jobs []client.Job) error {
	if c.json {
		return printJSON(c, append([]client.Job{}, jobs...)) // never null
	}
	const classColumn = 8
	rows := [][]any{{"ID", "STATE", "PRIORITY", "AGE", "LEFT", "RESERVES", "ORIGIN", "SIZE", "CLASS", "BODY"}}
	anyClass := false
	for _, j := range jobs {
		left := "-"
		if j.State == "reserved" || j.State == "delayed" {
			left = span(j.TimeLeft)
		}
		class, body, err := preview(j, c.Peek)
		if err != nil {
			return err
		}
		anyClass = anyClass || class != ""
		rows = append(rows, []any{j.ID, j.State, j.Priority, span(j.Age), left, j.Reserves, cmp.Or(j.Origin, "-"), j.Size, cmp.Or(class, "-"), body})
	}
	if !anyClass {
		for i, row := range rows {
			rows[i] = slices.Delete(row, classColumn, classColumn+1)
		}
	}
	return c.printTable(rows)
}

func listJobs(c *call, s client.Selection, limit int) (jobs []client.Job, err error) {
	for cursor := ""; len(jobs) < limit; {
		size := min(listPage, limit-len(jobs))
		page, err := c.Find(s, size, cursor)
		if jobs = append(jobs, page...); err != nil || len(page) < size {
			return jobs, err
		}
		cursor = page[size-1].Cursor
	}
	return jobs, nil
}

func preview(job client.Job, peek func(id uint64) ([]byte, error)) (class, start string, err error) {
	if job.Damage != "" {
		return "", "(damaged)", nil
	}
	if job.Size > maxPreviewed {
		return "", "(large)", nil
	}
	body, err := peek(job.ID)
	if client.IsNotFound(err) {
		return "", "(gone)", nil
	} else if errors.Is(err, client.ErrDamaged) {
		return "", "(damaged)", nil
	}
	name, _ := payload.AppendClass(nil, body)
	return shorten(name, classLen), shorten(body, previewLen), err
}

func shorten(text []byte, characters int) string {
	start := fmt.Sprintf("%.*s", characters, text)
	if len(start) < len(text) {
		start += "..."
	}
	return start
}
