package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

var errFindings = errors.New("the server needs attention")

func doctorCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "doctor",
		Short: "Name what needs attention, and what to do about it (needs beanpole)",
		Long: "Doctor looks for tubes without workers, jobs that time out or hang, paths that find no key,\n" +
			"workers that poll, and trouble with memory, disk or nodes. It exits with 7 if it finds any.\n" +
			"Otherwise it prints nothing, except to a terminal or with --json, so it suits cron.",
		Example: "  beanpole doctor",
		Args:    cobra.NoArgs,
	}, func(c *call) error {
		findings, err := c.Diagnose()
		switch {
		case err != nil:
			return err
		case c.json:
			err = printJSON(c, findings)
		case len(findings) == 0 && isTerminal(os.Stdout):
			fmt.Fprintln(c.out, "Nothing needs attention.")
		default:
			for _, f := range findings {
				fmt.Fprintf(c.out, "%s: %s\n  %s\n", escape(f.Kind, ""), escape(f.Problem, ""), escape(f.Remedy, ""))
				if f.More > 0 {
					fmt.Fprintf(c.out, "%s: There are %d more of this kind.\n", escape(f.Kind, ""), f.More)
				}
			}
		}
		if len(findings) > 0 {
			return cmp.Or(err, c.out.Flush(), error(loggedError{errFindings}))
		}
		return err
	})
}
