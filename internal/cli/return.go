package cli

import (
	"math"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func returnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "return ID... | --tube TUBE",
		Short: "Send dead letters back to the tubes they came from (needs beanpole)",
		Example: `  beanpole return 42
  beanpole return --tube dead
  beanpole return --tube dead --origin emails --class SendMail --dry-run`,
	}
	which := targetArgs(cmd, "send back all dead letters that are in `TUBE`", andChangeFlags()...)
	conditions, dryRun := changeFlags(cmd)
	return connected(cmd, func(c *call) error {
		if *which.tube == "" {
			return c.eachJob("returned", which.ids, "no dead letter, or a worker holds it", c.Return)
		}
		s := client.Selection{Tube: *which.tube, Filter: *conditions}
		if *dryRun {
			return c.dryRun("return", s.Returnable(), math.MaxInt)
		}
		count, err := c.ReturnAll(s)
		return c.reportSelection("returned", s, count, err)
	})
}
