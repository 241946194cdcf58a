package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func flushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flush TUBE",
		Short: "Delete a tube's jobs (needs beanpole)",
		Long: `Flush deletes a tube's ready, delayed and buried jobs, and leaves the reserved
ones. It asks first if standard input is a terminal; in a script it does not.

The question, and --dry-run, warn of jobs whose deletion would strand a Laravel batch
or a ShouldBeUnique lock.

With --state finished, it erases finished jobs from the history instead: their bodies,
events and reasons leave the disk.`,
		Example: `  beanpole flush emails
  beanpole flush emails --state buried --yes
  beanpole flush emails --class Newsletter --older-than 2d --dry-run
  beanpole flush emails --state finished --where customerId=42`,
		Args: tubeAnd(0),
	}
	state := checkedFlag(cmd, "state", "", oneOf("ready", "delayed", "buried", client.Finished), "delete only one `STATE`: ready, delayed, buried or finished")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	conditions, dryRun := changeFlags(cmd)
	return connected(cmd, func(c *call) error {
		s := client.Selection{Tube: c.args[0], State: *state, Filter: *conditions}
		if *dryRun {
			if err := c.dryRun("delete", s, math.MaxInt); err != nil {
				return err
			}
			return aboutTube(s.Tube, c.warnOfWaiting(s))
		}
		if !*yes && isTerminal(os.Stdin) {
			if err := confirmFlush(c, &s); err != nil {
				return aboutTube(s.Tube, err)
			}
		}
		count, err := c.Flush(s)
		return c.reportSelection("deleted", s, count, err)
	})
}

// warnOfWaiting is warnOfDependents, but nothing waits for a finished job.
func (c *call) warnOfWaiting(s client.Selection) error {
	if s.State == client.Finished {
		return nil
	}
	return c.warnOfDependents(s)
}

// confirmFlush narrows a selection to the jobs that it has asked about.
func confirmFlush(c *call, s *client.Selection) error {
	tally, err := c.Remember(*s)
	if err != nil {
		return err
	}
	asked, which := *s, "now "
	if *s = s.Only(tally); tally.Count == 0 {
		return nil
	}
	jobs := fmt.Sprintf("the %s jobs of %s", cmp.Or(s.State, "ready, delayed and buried"), s.Tube)
	if !asked.Filter.IsEmpty() {
		jobs, which = jobs+" that match", ""
	}
	return askToDelete(c, asked, fmt.Sprintf("%s (%s%d)", jobs, which, tally.Count))
}

func askToDelete(c *call, s client.Selection, what string) error {
	if err := c.warnOfWaiting(s); err != nil {
		return err
	}
	c.cmd.PrintErrf("Delete %s? [y/N] ", what)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was deleted")
	}
	return nil
}
