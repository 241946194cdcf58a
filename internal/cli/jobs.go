package cli

import (
	"cmp"
	"math"
	"runtime/debug"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

const listPage = 1000

func jobsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobs TUBE",
		Short: "List a tube's jobs in the order of service (needs beanpole)",
		Example: `  beanpole jobs emails
  beanpole jobs emails --class SendMail --grep ada@example.com
  beanpole jobs emails --state finished --grep 1042
  beanpole jobs emails --state buried --limit 0 --json | jq '.[].id'`,
		Args: tubeAnd(0),
	}
	states := []string{"reserved", "ready", "delayed", "buried"}
	only := checkedFlag(cmd, "state", "", oneOf(append(states, client.Finished)...),
		"list only one `STATE`: reserved, ready, delayed, buried, or finished for those in the history, newest first")
	limit := checkedFlag(cmd, "limit", 20, between(0, math.MaxInt32-1), "list at most `N` jobs of each state; 0 lists all")
	conditions := filterFlags(cmd)
	return connected(cmd, func(c *call) error {
		if *only == "" && !conditions.TakesLive() {
			*only = client.Finished
		}
		if *only != "" {
			states = []string{*only}
		}
		// Little stays alive, so the collector would otherwise run for every other page.
		debug.SetGCPercent(400)
		most := int(cmp.Or(*limit, math.MaxInt32-1))
		list := &jobList{call: c, finished: *only == client.Finished}
		s := client.Selection{Tube: c.args[0], Filter: *conditions}
		for _, s.State = range states {
			more, err := listJobs(c, s, most, list)
			if err != nil {
				return aboutTube(c.args[0], err)
			}
			if more {
				c.cmd.PrintErrf("only the first %d of the %s jobs are listed; --limit 0 lists all\n", most, s.State)
			}
		}
		c.explainIfNone(s, list.count)
		switch {
		case list.count > 0:
		case *only == "" && !s.Filter.IsEmpty():
			c.pointToFinished(s)
		case list.finished && c.keepsNoHistory(s.Tube):
			c.cmd.PrintErrf("beanpole: %s keeps no history\n", s.Tube)
		}
		return list.end()
	})
}

// listJobs adds up to so many jobs to the list, and reports whether there are more.
func listJobs(c *call, s client.Selection, most int, list *jobList) (more bool, err error) {
	for cursor := ""; ; {
		size := min(listPage, most+1)
		page, err := c.Find(s, size, cursor)
		if err != nil {
			return false, err
		}
		if err := list.add(page[:min(len(page), most)]); err != nil || len(page) < size || len(page) > most {
			return len(page) > most, err
		}
		cursor, most = page[size-1].Cursor, most-size
	}
}
