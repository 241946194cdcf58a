package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/internal/payload/filter"
	"beanpole/protocol"
)

func failuresCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "failures",
		Short: "Count failed attempts by class and reason (needs beanpole)",
		Long: "Failures counts the attempts in the history that their workers have reported as failed, which\n" +
			"is for good, or as retried. Pass a row's JOB to history for the trace.",
		Example: "  beanpole failures --since 2h\n  beanpole failures --tube emails --outcome failed",
		Args:    cobra.NoArgs,
	}
	conditions := new(filter.Filter)
	conditionFlags(cmd, conditions, filter.FailureKeys()...)
	for key, usage := range map[filter.Key]string{
		filter.Since:   "only attempts that ended at most `TIME` ago",
		filter.Outcome: "only attempts with the `OUTCOME` failed or retried",
		filter.Grep:    "only attempts whose reason, trace, class or worker has `TEXT`",
	} {
		cmd.Flags().Lookup(key.String()).Usage = usage
	}
	limit := checkedFlag(cmd, "limit", 50, between(1, protocol.MaxPage), "show up to `N` reasons, and sum up the others")
	return connected(cmd, func(c *call) error {
		failures, err := c.Failures(conditions, int(*limit))
		if err != nil {
			return err
		}
		if len(failures) == 0 && conditions.IsEmpty() {
			c.cmd.PrintErrln("beanpole: the history has no failure; Laravel's workers report theirs only with beanpole's package")
		}
		return printList(c, failures, "FAILED RETRIED FIRST LAST JOB CLASS REASON", func(f client.Failure) []any {
			return []any{f.Failed, f.Retried, localTime(f.First), localTime(f.Last), f.Job, f.Class, cmp.Or(f.Reason, "-")}
		})
	})
}
