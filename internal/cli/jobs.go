package cli

import (
	"cmp"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"beanpole/internal/client"
)

const (
	listPage     = 1000
	previewLen   = 48
	maxPreviewed = 1 << 20 // a preview costs the transfer of the whole body
)

func jobsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobs TUBE",
		Short: "List a tube's jobs in the order of service (needs beanpole)",
		Example: `  beanpole jobs emails
  beanpole jobs emails --class SendMail --grep ada@example.com
  beanpole jobs emails --state buried --limit 0 --json | jq '.[].id'`,
		Args: tubeAnd(0, 0),
	}
	states := []string{"reserved", "ready", "delayed", "buried"}
	only := checkedFlag(cmd, "state", "", oneOf(states...), "list only one `STATE`: reserved, ready, delayed or buried")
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
		return printJobs(c, jobs)
	})
}

func printJobs(c *call, jobs []client.Job) error {
	var failure error
	err := printList(c, jobs, "ID STATE PRIORITY AGE LEFT RESERVES ORIGIN SIZE BODY", func(j client.Job) []any {
		left, body := "-", ""
		if j.State == "reserved" || j.State == "delayed" {
			left = span(j.TimeLeft)
		}
		if failure == nil {
			body, failure = preview(c, j)
		}
		return []any{j.ID, j.State, j.Priority, span(j.Age), left, j.Reserves, cmp.Or(j.Origin, "-"), j.Size, body}
	})
	return cmp.Or(failure, err)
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

func preview(c *call, job client.Job) (string, error) {
	if job.Size > maxPreviewed {
		return "(large)", nil
	}
	body, err := c.Standard.Peek(job.ID)
	if client.IsNotFound(err) {
		return "(gone)", nil
	}
	start := fmt.Sprintf("%.*s", previewLen, body)
	if len(start) < len(body) {
		start += "..."
	}
	return start, err
}
