package cli

import "github.com/spf13/cobra"

func releaseCommand() *cobra.Command {
	var ids []uint64
	return connected(&cobra.Command{
		Use:   "release ID...",
		Short: "Take jobs from hung workers, so that they run again (needs beanpole)",
		Long: `Take jobs from hung workers, so that they run again. The attempt does not count.
This does not stop the worker: if it is only slow, the job runs twice.`,
		Example: "  beanpole release 42",
		Args: cobra.MatchAll(cobra.MinimumNArgs(1), func(_ *cobra.Command, args []string) (err error) {
			ids, err = parseIDs(args)
			return err
		}),
	}, func(c *call) error {
		return c.eachJob("released", ids, "no worker holds it", c.ReleaseJob)
	})
}
