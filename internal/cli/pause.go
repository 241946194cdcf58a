package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/internal/config/units"
	"beanpole/protocol"
)

func pauseCommand() *cobra.Command {
	seconds := uint32(protocol.EndlessPause)
	cmd := &cobra.Command{
		Use:     "pause TUBE [TIME]",
		Short:   "Keep workers from a tube or a group for a time, or until it is resumed",
		Example: "  beanpole pause emails 15m\n  beanpole pause emails\n  beanpole pause imports 1h --group acme",
		Args: cobra.MatchAll(tubeAnd(1), func(_ *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				return nil
			}
			if seconds, err = units.ParseSeconds(args[1]); err == nil && seconds == 0 {
				return errors.New("a pause lasts at least a second; resume ends one")
			}
			return err
		}),
	}
	group := groupFlag(cmd, "pause only the group `NAME`, which need have no job yet (needs beanpole)")
	return connected(cmd, func(c *call) error { return pause(c, *group, seconds) })
}

func resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume TUBE",
		Short:   "End the pause of a tube or a group",
		Example: "  beanpole resume emails\n  beanpole resume imports --group acme",
		Args:    tubeAnd(0),
	}
	group := groupFlag(cmd, "resume only the group `NAME` (needs beanpole)")
	return connected(cmd, func(c *call) error { return pause(c, *group, 0) })
}

// pause is for the whole tube if the group is empty.
func pause(c *call, group string, seconds uint32) (err error) {
	var remark string
	what := c.args[0]
	if group == "" {
		remark, err = pauseTube(c, seconds)
	} else {
		what = "the group " + group + " of " + what
		remark, err = pauseGroup(c, group, seconds)
	}
	switch {
	case err != nil:
	case c.json:
		err = printJSON(c, map[string]uint32{"pause": seconds})
	case seconds == 0:
		_, err = fmt.Fprintf(c.out, "resumed %s%s\n", what, remark)
	case seconds == protocol.EndlessPause:
		_, err = fmt.Fprintf(c.out, "paused %s until it is resumed%s\n", what, remark)
	default:
		_, err = fmt.Fprintf(c.out, "paused %s for %s%s\n", what, span(seconds), remark)
	}
	return err
}

// pauseTube and pauseGroup return a remark if the name may be mistyped.
func pauseTube(c *call, seconds uint32) (remark string, err error) {
	unused, err := c.Pause(c.args[0], seconds)
	if err != nil {
		return "", aboutTube(c.args[0], err)
	}
	if unused {
		remark = "; it has no jobs or clients now"
	}
	return remark, nil
}

func pauseGroup(c *call, name string, seconds uint32) (remark string, err error) {
	tube := c.args[0]
	was, err := c.Group(tube, name)
	switch {
	case err != nil && !client.IsNotFound(err):
		return "", err
	case seconds == 0 && was.Pause == 0:
		remark = "; it was not paused"
	case seconds > 0 && was.Ready+was.Reserved+was.Delayed+was.Buried == 0:
		remark = "; it has no jobs now"
	}
	if err = c.PauseGroup(tube, name, seconds); client.IsNotFound(err) {
		err = fmt.Errorf("group %s: %w; no policy gives %s group_by, so only the whole tube can be paused", name, err, tube)
	}
	return remark, err
}
