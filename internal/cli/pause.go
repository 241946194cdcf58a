package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/config/units"
	"beanpole/protocol"
)

func pauseCommand() *cobra.Command {
	seconds := uint32(protocol.EndlessPause)
	return connected(&cobra.Command{
		Use:     "pause TUBE [TIME]",
		Short:   "Keep workers from a tube for a time, or until it is resumed",
		Example: "  beanpole pause emails 15m\n  beanpole pause emails",
		Args: cobra.MatchAll(tubeAnd(1), func(_ *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				return nil
			}
			if seconds, err = units.ParseSeconds(args[1]); err == nil && seconds == 0 {
				return errors.New("a pause lasts at least a second; resume ends one")
			}
			return err
		}),
	}, func(c *call) error {
		if seconds == protocol.EndlessPause {
			return pause(c, seconds, "paused "+c.args[0]+" until it is resumed")
		}
		return pause(c, seconds, "paused "+c.args[0]+" for "+span(seconds))
	})
}

func resumeCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:     "resume TUBE",
		Short:   "End a tube's pause",
		Example: "  beanpole resume emails",
		Args:    tubeAnd(0),
	}, func(c *call) error { return pause(c, 0, "resumed "+c.args[0]) })
}

func pause(c *call, seconds uint32, message string) error {
	unused, err := c.Pause(c.args[0], seconds)
	if err != nil {
		return aboutTube(c.args[0], err)
	}
	if c.json {
		return printJSON(c, map[string]uint32{"pause": seconds})
	}
	if unused { // the name may be mistyped
		message += "; it has no jobs or clients now"
	}
	_, err = fmt.Fprintln(c.out, message)
	return err
}
