package cli

import (
	"cmp"
	"math"

	"github.com/spf13/cobra"
)

func kickCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kick ID... | --tube TUBE",
		Short: "Make buried or delayed jobs ready",
		Long: `Kick makes jobs ready. With --tube it takes the tube's buried jobs, and leaves
the delayed ones unless --delayed is given.`,
		Example: `  beanpole kick 42
  beanpole kick --tube emails --limit 100`,
	}
	which := targetArgs(cmd, "kick the buried jobs of `TUBE`", "limit", "delayed")
	limit := checkedFlag(cmd, "limit", 0, between(1, math.MaxInt32), "with --tube, kick at most `N` jobs")
	delayed := cmd.Flags().Bool("delayed", false, "with --tube, kick the delayed jobs if none is buried")
	return connected(cmd, func(c *call) error {
		name := *which.tube
		if name == "" {
			return c.eachJob("kicked", which.ids, "neither buried nor delayed", c.Standard.KickJob)
		}
		// The protocol's kick turns to the delayed jobs when none is buried, so
		// running it twice would set off next week's work.
		tube, err := c.DescribeTube(name)
		if err != nil || tube.Buried == 0 && !*delayed {
			return c.reportTube("kicked", name, 0, err)
		}
		if err := c.Use(name); err != nil {
			return err
		}
		count, err := c.Standard.Kick(int(cmp.Or(*limit, math.MaxInt32)))
		return c.reportTube("kicked", name, count, err)
	})
}
