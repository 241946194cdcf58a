package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func disconnectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "disconnect ID|NAME",
		Short: "Close a connection, so that its jobs run again (needs beanpole)",
		Long: `Close a connection, by the id or the name that connections shows. Its jobs are ready again,
and their attempts do not count. This does not stop the client, which may connect again.`,
		Example: "  beanpole disconnect 17\n  beanpole disconnect mailer-3 --all",
		Args:    cobra.ExactArgs(1),
	}
	all := cmd.Flags().Bool("all", false, "close every connection that has the name")
	return connected(cmd, func(c *call) error {
		ids, err := connectionsCalled(c, c.args[0], *all)
		if err != nil {
			return err
		}
		closed := []uint64{}
		for _, id := range ids {
			if err := c.Disconnect(id); err == nil {
				closed = append(closed, id)
			} else if !client.IsNotFound(err) {
				return fmt.Errorf("connection %d: %w", id, err)
			}
		}
		switch {
		case len(closed) == 0:
			return fmt.Errorf("connection %.200q: %w; beanpole connections lists the ids and names", c.args[0], client.ErrNotFound)
		case c.json:
			return printJSON(c, map[string][]uint64{"disconnected": closed})
		}
		_, err = fmt.Fprintln(c.out, "disconnected", someOf(closed, len(closed)))
		return err
	})
}

// connectionsCalled takes a number for an id, whatever the names: a client chooses its name,
// and must not be able to stand in for another.
func connectionsCalled(c *call, name string, all bool) (ids []uint64, err error) {
	if id, err := strconv.ParseUint(name, 10, 64); err == nil {
		return []uint64{id}, nil
	}
	connections, err := allConnections(c)
	for _, n := range connections {
		if n.Name == name && name != "" {
			ids = append(ids, n.ID)
		}
	}
	if len(ids) > 1 && !all {
		return nil, fmt.Errorf("the connections %s all have the name %q: give one id, or --all", someOf(ids, len(ids)), name)
	}
	return ids, err
}
