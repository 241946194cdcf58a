package cli

import (
	"bufio"
	"cmp"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

// A call is one run of a subcommand that has connected to its server.
type call struct {
	*client.Session
	server *remote
	cmd    *cobra.Command
	args   []string
	out    *bufio.Writer // it keeps its first error, so only Flush is checked
	json   bool
	cells  cells
}

// connected gives a command --server and --json, and has it run on a connection.
func connected(cmd *cobra.Command, run func(*call) error) *cobra.Command {
	c := &call{cmd: cmd}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	c.server = serverFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		conn, err := c.server.dial(cmd.Context())
		if err != nil {
			return err
		}
		c.Session, c.args, c.out = client.NewSession(conn), args, bufio.NewWriter(cmd.OutOrStdout())
		defer func() { c.Close() }() // run may have connected again
		return cmp.Or(run(c), c.out.Flush())
	}
	return cmd
}
