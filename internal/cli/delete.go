package cli

import "github.com/spf13/cobra"

func deleteCommand() *cobra.Command {
	var ids []uint64
	return connected(&cobra.Command{
		Use:     "delete ID...",
		Short:   "Delete jobs",
		Example: "  beanpole delete 42 43",
		Args: cobra.MatchAll(cobra.MinimumNArgs(1), func(_ *cobra.Command, args []string) (err error) {
			ids, err = parseIDs(args)
			return err
		}),
	}, func(c *call) error {
		return c.eachJob("deleted", ids, "a worker holds it", c.Standard.Delete)
	})
}
