package cli

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

func flushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flush TUBE",
		Short: "Delete a tube's jobs (needs beanpole)",
		Long: `Flush deletes a tube's ready, delayed and buried jobs, and leaves the reserved
ones. It asks first if standard input is a terminal; in a script it does not.`,
		Example: `  beanpole flush emails
  beanpole flush emails --state buried --yes`,
		Args: tubeAnd(0, 0),
	}
	state := checkedFlag(cmd, "state", "", parseUnreserved, "delete only one `STATE`: ready, delayed or buried")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	return connected(cmd, func(c *call) error {
		if !*yes && isTerminal(os.Stdin) {
			if err := confirmFlush(c, c.args[0], *state); err != nil {
				return err
			}
		}
		count, err := c.Flush(c.args[0], *state)
		return c.reportTube("deleted", c.args[0], count, err)
	})
}

func confirmFlush(c *call, name, state string) error {
	t, err := c.Tube(name)
	if err != nil {
		return aboutTube(name, err)
	}
	counts := map[string]int{"": t.Ready + t.Delayed + t.Buried, "ready": t.Ready, "delayed": t.Delayed, "buried": t.Buried}
	c.cmd.PrintErrf("Delete the %s jobs of %s (now %d)? [y/N] ", cmp.Or(state, "ready, delayed and buried"), name, counts[state])
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was deleted")
	}
	return nil
}
