package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func drainCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:     "drain on|off",
		Short:   "Refuse new jobs while workers carry on, or accept them again (needs beanpole)",
		Example: "  beanpole drain on",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			_, err := oneOf("on", "off")(args[0])
			return err
		}),
	}, func(c *call) error {
		on := c.args[0] == "on"
		if err := c.Drain(on); err != nil {
			return err
		}
		if c.json {
			return printJSON(c, map[string]bool{"draining": on})
		}
		_, err := fmt.Fprintln(c.out, "draining is", c.args[0])
		return err
	})
}
