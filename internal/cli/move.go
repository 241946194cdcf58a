package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func moveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "move ID... | --tube TUBE",
		Short: "Move jobs to another tube (needs beanpole)",
		Long:  "Move takes jobs that no worker holds to another tube. They keep their ids and states.",
		Example: `  beanpole move 42 --to urgent
  beanpole move --tube emails --state buried --to review`,
	}
	to := checkedFlag(cmd, "to", "", parseTube, "the `TUBE` to move them to")
	which := targetArgs(cmd, "move the jobs of `TUBE` that are in one state", "state")
	state := checkedFlag(cmd, "state", "ready", parseUnreserved, "with --tube, the `STATE`: ready, delayed or buried")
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
		count, err := c.MoveAll(*which.tube, *state, *to)
		return c.reportTube("moved", *which.tube, count, err)
	})
}
