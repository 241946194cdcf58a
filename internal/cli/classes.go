package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func classesCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "classes TUBE",
		Short: "Show figures for each PHP class of job in a tube (needs beanpole)",
		Long: "Classes counts the jobs that a tube has now. The columns from FINISHED on are of the events\n" +
			"in its history. (UNREPORTED) is the part of RETRIED that no worker has reported, such as a plain\n" +
			"release or a timeout. Failures and the metrics count only the rest.",
		Example: "  beanpole classes emails",
		Args:    tubeAnd(0),
	}, func(c *call) error {
		classes, err := c.Classes(c.args[0])
		if err != nil {
			return aboutTube(c.args[0], err)
		}
		heading := "CLASS WAITING RESERVED BURIED"
		if len(classes) > 0 && classes[0].ClassHistory == nil || len(classes) == 0 && c.keepsNoHistory(c.args[0]) {
			c.cmd.PrintErrf("beanpole: %s keeps no history, which the counts of finished and failed jobs and their times need\n", c.args[0])
		} else {
			heading += " FINISHED FAILED RETRIED (UNREPORTED) DEAD-LETTERED MEAN-WAIT MAX-WAIT MEAN-RUN MAX-RUN"
		}
		return printList(c, classes, heading, classRow)
	})
}

func classRow(class client.Class) []any {
	row := []any{class.Name, class.Waiting, class.Reserved, class.Buried}
	past := class.ClassHistory
	if past == nil {
		return row
	}
	row = append(row, past.Finished, past.Failed, past.Retried, fmt.Sprintf("(%d)", past.Unreported), past.DeadLettered)
	if past.Attempts == 0 {
		return append(row, "-", "-", "-", "-")
	}
	return append(row, fraction(&past.WaitMean), fraction(&past.WaitMax), fraction(&past.RunMean), fraction(&past.RunMax))
}
