package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/config/units"
)

func pauseCommand() *cobra.Command {
	var seconds uint32
	return connected(&cobra.Command{
		Use:     "pause TUBE TIME",
		Short:   "Keep workers from a tube for a time",
		Example: "  beanpole pause emails 15m",
		Args: cobra.MatchAll(tubeAnd(1, 1), func(_ *cobra.Command, args []string) (err error) {
			if seconds, err = units.ParseSeconds(args[1]); err == nil && seconds == 0 {
				return errors.New("a pause lasts at least a second; resume ends one")
			}
			return err
		}),
	}, func(c *call) error { return pause(c, seconds, "paused "+c.args[0]+" for "+span(seconds)) })
}

func resumeCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:     "resume TUBE",
		Short:   "End a tube's pause",
		Example: "  beanpole resume emails",
		Args:    tubeAnd(0, 0),
	}, func(c *call) error { return pause(c, 0, "resumed "+c.args[0]) })
}

func pause(c *call, seconds uint32, message string) error {
	if err := c.Pause(c.args[0], seconds); err != nil {
		return aboutTube(c.args[0], err)
	}
	if c.json {
		return printJSON(c, map[string]uint32{"pause": seconds})
	}
	_, err := fmt.Fprintln(c.out, message)
	return err
}
