package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/internal/cli/dump"
)

func dumpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dump [FILE]",
		Short: "Write a running server's jobs as JSON Lines (needs beanpole)",
		Long: `Dump writes a job a line, to FILE or standard output, and changes nothing on the
server. Every job that exists from start to end is written exactly once. Reserved
jobs are written as ready. FILE is replaced only by a dump that is complete, or
that lacks only damaged jobs. Those are named, and the exit status is then 1.`,
		Example: `  beanpole dump jobs.jsonl
  beanpole dump --tube emails | gzip > emails.jsonl.gz`,
	}
	tubes := cmd.Flags().StringArray("tube", nil, "dump only `TUBE`; may be repeated")
	cmd.Args = cobra.MatchAll(cobra.MaximumNArgs(1), func(*cobra.Command, []string) error { return tubeArgs(cmd, *tubes) })
	connected(cmd, func(c *call) error {
		for _, name := range *tubes { // a mistyped name must fail, not give an empty dump
			if _, err := c.Tube(name); err != nil {
				return aboutTube(name, err)
			}
		}
		count := 0
		var damaged []uint64
		err := writeOutput(c, func(out io.Writer) (err error) {
			progress, end := showProgress("found", "dumped")
			defer end()
			count, damaged, err = dump.Dump(c.Session, out, *tubes, progress)
			return err
		})
		if err != nil {
			return err
		}
		for _, id := range damaged {
			cmd.PrintErrf("beanpole: job %d: %v\n", id, client.ErrDamaged)
		}
		if len(damaged) > 0 {
			return fmt.Errorf("dumped %s, and left out %s with damage", countJobs(count), countJobs(len(damaged)))
		}
		cmd.PrintErrln("dumped", countJobs(count))
		return nil
	})
	cmd.Flags().Lookup("json").Hidden = true // a dump is JSON anyway
	return cmd
}
