package cli

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func schedulesCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:     "schedules",
		Short:   "List the recurring puts, and when each is next due (needs beanpole)",
		Example: "  beanpole schedules",
		Args:    cobra.NoArgs,
	}, func(c *call) error {
		schedules, err := c.Schedules()
		if err != nil {
			return err
		}
		return printList(c, schedules, "NAME CRON TIMEZONE TUBE NEXT LAST-JOB PUTS SKIPS", func(s client.Schedule) []any {
			last := "-"
			if s.LastJob != 0 {
				last = strconv.FormatUint(s.LastJob, 10)
			}
			return []any{s.Name, s.Cron, s.Timezone, s.Tube, cmp.Or(s.Next, "never"), last, s.Puts, s.Skips}
		})
	})
}
