package cli

import "github.com/spf13/cobra"

func returnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "return ID... | --tube TUBE",
		Short: "Send dead letters back to the tubes they came from (needs beanpole)",
		Example: `  beanpole return 42
  beanpole return --tube failed`,
	}
	which := targetArgs(cmd, "send back all dead letters that are in `TUBE`")
	return connected(cmd, func(c *call) error {
		if *which.tube == "" {
			return c.eachJob("returned", which.ids, "no dead letter, or a worker holds it", c.Return)
		}
		count, err := c.ReturnAll(*which.tube)
		return c.reportTube("returned", *which.tube, count, err)
	})
}
