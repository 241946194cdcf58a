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
or a ShouldBeUnique lock.`,
		Example: `  beanpole flush emails
  beanpole flush emails --state buried --yes
  beanpole flush emails --class Newsletter --older-than 2d --dry-run`,
		Args: tubeAnd(0),
	}
	state := checkedFlag(cmd, "state", "", parseUnreserved, "delete only one `STATE`: ready, delayed or buried")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	conditions, dryRun := changeFlags(cmd)
	return connected(cmd, func(c *call) error {
		s := client.Selection{Tube: c.args[0], State: *state, Filter: *conditions}
		if *dryRun {
			if err := c.dryRun("delete", s, math.MaxInt); err != nil {
				return err
			}
			return aboutTube(s.Tube, c.warnOfDependents(s))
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

// confirmFlush narrows a filter to the jobs that it has asked about.
func confirmFlush(c *call, s *client.Selection) error {
	states := cmp.Or(s.State, "ready, delayed and buried")
	if s.Filter.IsEmpty() {
		t, err := c.Tube(s.Tube)
		if err != nil {
			return err
		}
		counts := map[string]int{"": t.Ready + t.Delayed + t.Buried, "ready": t.Ready, "delayed": t.Delayed, "buried": t.Buried}
		return askToDelete(c, *s, fmt.Sprintf("the %s jobs of %s (now %d)", states, s.Tube, counts[s.State]))
	}
	tally, err := c.Count(*s)
	if err != nil {
		return err
	}
	s.Filter.LimitTo(tally.UpToID)
	if tally.Count == 0 {
		return nil
	}
	return askToDelete(c, *s, fmt.Sprintf("the %s jobs of %s that match (%d)", states, s.Tube, tally.Count))
}

func askToDelete(c *call, s client.Selection, what string) error {
	if err := c.warnOfDependents(s); err != nil {
		return err
	}
	c.cmd.PrintErrf("Delete %s? [y/N] ", what)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was deleted")
	}
	return nil
}
