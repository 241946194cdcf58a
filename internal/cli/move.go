package cli

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func moveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "move ID... | --tube TUBE",
		Short: "Move jobs to another tube (needs beanpole)",
		Long:  "Move takes jobs that no worker holds to another tube. They keep their ids and states.",
		Example: `  beanpole move 42 --to urgent
  beanpole move --tube emails --state buried --to review
  beanpole move --tube emails --class Newsletter --to slow`,
	}
	to := checkedFlag(cmd, "to", "", parseTube, "the `TUBE` to move them to")
	which := targetArgs(cmd, "move the jobs of `TUBE` that are in one state", andChangeFlags("state")...)
	state := checkedFlag(cmd, "state", "ready", parseUnreserved, "with --tube, the `STATE`: ready, delayed or buried")
	conditions, dryRun := changeFlags(cmd)
	cmd.Args = cobra.MatchAll(cmd.Args, func(*cobra.Command, []string) error {
		if *to == "" {
			return errors.New("want --to, with the tube to move to")
		}
		return nil
	})
	return connected(cmd, func(c *call) error {
		if *which.tube == "" {
			return c.eachJob("moved", which.ids, "a worker holds it", func(id uint64) error { return c.Move(id, *to) })
		}
		s := client.Selection{Tube: *which.tube, State: *state, Filter: *conditions}
		if *dryRun {
			return c.dryRun("move", s, math.MaxInt)
		}
		count, err := c.MoveAll(s, *to)
		return c.reportSelection("moved", s, count, err)
	})
}
