package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func drainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain on|off",
		Short: "Refuse new jobs on one server or node, or on all, while workers carry on (needs beanpole)",
		Example: `  beanpole drain on          # in a cluster, only the node that --server reaches
  beanpole drain on --all    # every node`,
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			_, err := oneOf("on", "off")(args[0])
			return err
		}),
	}
	all := cmd.Flags().Bool("all", false, "apply to the whole cluster, and not only to the node that --server reaches")
	return connected(cmd, func(c *call) error { return drain(c, c.args[0] == "on", *all) })
}

func drain(c *call, on, all bool) error {
	set := c.Drain
	if all {
		set = c.DrainCluster
	}
	if err := set(on); errors.Is(err, client.ErrClusterDrains) {
		return fmt.Errorf("%w: end that with drain off --all", err)
	} else if err != nil {
		return err
	}
	stats, err := c.Standard.Stats()
	if err != nil {
		return err
	}
	node, scope, message := client.Stats(stats).Text("cluster-node"), "server", "draining is "+c.args[0]
	switch {
	case node == "":
	case !all:
		scope, message = "node", message+" for the node "+node+" only; --all applies to the whole cluster"
	case !on && stats["draining"] == "true":
		scope, message = "cluster", message+" for the whole cluster, but the node "+node+" is in its own drain mode"
	default:
		scope, message = "cluster", message+" for the whole cluster"
	}
	if c.json {
		return printJSON(c, struct {
			Draining bool   `json:"draining"`
			Scope    string `json:"scope"`
			Node     string `json:"node,omitempty"`
		}{on, scope, node})
	}
	_, err = fmt.Fprintln(c.out, message)
	return err
}
