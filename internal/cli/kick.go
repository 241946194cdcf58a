package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"beanpole/internal/client"
)

func kickCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kick ID... | --tube TUBE",
		Short: "Make buried or delayed jobs ready",
		Long: `Kick makes jobs ready. With --tube it takes the tube's jobs in one state,
and never turns from buried jobs to delayed ones as the protocol's kick does.`,
		Example: `  beanpole kick 42
  beanpole kick --tube emails --limit 100`,
	}
	which := targetArgs(cmd, "kick the jobs of `TUBE`", "state", "limit")
	limit := checkedFlag(cmd, "limit", 0, between(1, math.MaxInt32), "with --tube, kick at most `N` jobs")
	state := checkedFlag(cmd, "state", "buried", oneOf("buried", "delayed"), "with --tube, the jobs' `STATE`: buried or delayed")
	return connected(cmd, func(c *call) error {
		name := *which.tube
		if name == "" {
			return c.eachJob("kicked", which.ids, "neither buried nor delayed", c.Standard.KickJob)
		}
		bound := int(cmp.Or(*limit, math.MaxInt32))
		count, err := c.KickAll(name, *state, bound)
		if errors.Is(err, client.ErrUnsupported) {
			count, err = kickOnBeanstalkd(c, name, *state, bound)
		}
		return c.reportTube("kicked", name, count, err)
	})
}

// kickOnBeanstalkd checks the tube's jobs before it kicks. The standard kick
// takes the delayed jobs when none is buried, so running it twice would start
// jobs that are not due yet.
func kickOnBeanstalkd(c *call, name, state string, bound int) (int, error) {
	tube, err := c.DescribeTube(name)
	switch {
	case err != nil, state == "buried" && tube.Buried == 0:
		return 0, err
	case state == "buried":
		bound = min(bound, tube.Buried)
	case tube.Buried > 0:
		return 0, fmt.Errorf("to kick delayed jobs past buried ones: %w", client.ErrUnsupported)
	}
	if err := c.Use(name); err != nil {
		return 0, err
	}
	return c.Standard.Kick(bound)
}
